// Reports the form's state to the cell, on every change and as a heartbeat.
// The cell calls this function with the form's id, which is also its address.
(id) => {
  let serial = 0;
  let form = null;
  let pending;
  let done = false;
  const send = () => {
    if (!form || !globalThis.gonb_comm) return;
    const values = {};
    for (const input of form.querySelectorAll("[name]")) {
      values[input.name] = input.type === "checkbox" ? Number(input.checked) : Number(input.value);
    }
    globalThis.gonb_comm.send(id, JSON.stringify({ serial: ++serial, done, values }));
  };
  const refresh = () => {
    for (const slider of form.querySelectorAll("[type=range]")) {
      slider.nextElementSibling.textContent = JSON.parse(slider.dataset.steps)[slider.value];
    }
    for (const group of form.querySelectorAll("[data-choice]")) {
      group.hidden = group.dataset.choice !== form.querySelector("select").value;
    }
  };
  const connect = () => {
    form = document.getElementById(id);
    if (!form) return;
    form.addEventListener("input", () => {
      refresh();
      clearTimeout(pending);
      pending = setTimeout(send, 150);
    });
    form.querySelector("button").addEventListener("click", () => {
      done = true;
      send();
    });
    refresh();
  };
  // JupyterLab takes a cell out of the page while it is scrolled away, so the
  // form may appear late. It loses its parent only when the cell replaces it.
  const beat = () => {
    if (!form) connect();
    send();
    if (!done && (!form || form.parentNode)) setTimeout(beat, 1000);
  };
  beat();
}

package jupyter

import (
	"bufio"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

var screenshot = flag.String("screenshot", "", "save a picture of the explorer in this PNG file")

// A browser is one tab of a headless Chromium, driven through its DevTools pipe.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *os.File
	replies *bufio.Reader
	session string
	calls   int
}

func openBrowser(t *testing.T, url string) *browser {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		devtest.Missing(t, "chromium is not installed")
	}
	b := &browser{t: t}
	var in, out *os.File
	if in, b.to, err = os.Pipe(); err == nil {
		b.from, out, err = os.Pipe()
	}
	if err != nil {
		t.Fatal(err)
	}
	b.replies = bufio.NewReader(b.from)
	// No name resolves, so the page must work without a network.
	cmd := exec.Command(chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1200,1500",
		"--remote-debugging-pipe", "--user-data-dir="+must(os.MkdirTemp(buildArea, "chromium")))
	cmd.ExtraFiles = []*os.File{in, out}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = in.Close(), out.Close()
	t.Cleanup(func() {
		_, _ = b.to.Close(), b.from.Close() // which ends the browser
		defer time.AfterFunc(grace, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	})
	target := b.call("Target.createTarget", map[string]any{"url": url}).TargetID
	b.session = b.call("Target.attachToTarget", map[string]any{"targetId": target, "flatten": true}).SessionID
	b.call("Page.bringToFront", map[string]any{})
	return b
}

type reply struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value any }
}

func (b *browser) call(method string, params map[string]any) reply {
	b.t.Helper()
	b.calls++
	request := map[string]any{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	devtest.Must(b.to.Write(append(devtest.Must(json.Marshal(request)), 0)))
	_ = b.from.SetReadDeadline(time.Now().Add(patience))
	for {
		data, err := b.replies.ReadBytes(0)
		var m struct {
			ID     int
			Result reply
		}
		if err == nil {
			err = json.Unmarshal(data[:len(data)-1], &m)
		}
		if err != nil {
			b.t.Fatalf("%s: %v", method, err)
		}
		if m.ID == b.calls {
			return m.Result
		}
	}
}

// eval returns the value of an expression, or nil if it throws.
func (b *browser) eval(expression string) any {
	b.t.Helper()
	return b.call("Runtime.evaluate", map[string]any{"expression": expression, "returnByValue": true}).Result.Value
}

func (b *browser) await(condition string) {
	b.t.Helper()
	defer func() {
		if b.t.Failed() {
			b.t.Log(b.eval("document.body.innerText"))
		}
	}()
	eventually(b.t, condition, func() bool { return b.eval("Boolean("+condition+")") == true })
}

// drag moves the mouse, pressed, between two fractions of an element's width.
func (b *browser) drag(selector string, from, to float64) {
	b.t.Helper()
	box := b.eval("document.querySelector(`" + selector + "`).getBoundingClientRect().toJSON()").(map[string]any)
	left, top, width, height := box["x"].(float64), box["y"].(float64), box["width"].(float64), box["height"].(float64)
	for _, step := range []struct {
		kind string
		at   float64
	}{{"mousePressed", from}, {"mouseMoved", to}, {"mouseReleased", to}} {
		b.call("Input.dispatchMouseEvent", map[string]any{"type": step.kind, "x": left + step.at*width, "y": top + height/2, "button": "left", "clickCount": 1})
	}
}

func TestSliderRedrawsTheChartsInJupyterLab(t *testing.T) {
	s := startServer(t)
	writeNotebook(t, filepath.Join(s.dir, "explore.ipynb"), `import "`+modulePath+`/gpukit/nb"`+"\n%%\nnb.Explore(\"align\", \"gemm\")")
	b := openBrowser(t, s.url+"/lab/tree/explore.ipynb?token="+s.token)
	b.await(`jupyterapp.shell.currentWidget.sessionContext.session.kernel.connectionStatus == "connected"`)
	b.eval(`jupyterapp.commands.execute("notebook:run-all-cells")`)

	const (
		output  = `document.querySelector(".jp-OutputArea")`
		charts  = output + `.querySelectorAll("img")`
		band    = `input[name="align.band"]`
		settled = charts + `.length == 2 && !` + output + `.innerText.includes("Measuring")`
	)
	b.await(settled + ` && document.querySelector('` + band + ` + output').textContent == "16"`)
	b.eval(`globalThis.before = {chart: ` + charts + `[0].src, band: ` + output + `.textContent.match(/band\d+/)[0]}`)
	b.drag(band, 0.25, 0.1)
	if got := b.eval(`document.querySelector('` + band + `').value`); got == "16" {
		t.Fatal("the slider did not move")
	}
	// The findings' folded table of the set-up names the band that was measured.
	b.await(settled + ` && ` + charts + `[0].src != before.chart && ` + output + `.textContent.match(/band\d+/)[0] != before.band`)
	if *screenshot != "" {
		if err := os.WriteFile(*screenshot, b.call("Page.captureScreenshot", map[string]any{}).Data, 0o666); err != nil {
			t.Error(err)
		}
	}

	b.eval(`{ const list = document.querySelector(".gpukit-explorer select"); list.value = 1; list.dispatchEvent(new Event("input", {bubbles: true})) }`)
	b.await(settled + ` && ` + output + `.innerText.includes("gemm:")`)

	b.drag(".gpukit-explorer button", 0.5, 0.5)
	b.await(output + `.innerText.includes("Run the cell again") && jupyterapp.shell.currentWidget.sessionContext.session.kernel.status == "idle"`)
}

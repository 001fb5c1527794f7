package jupyter

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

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
		"--ignore-certificate-errors", // the tests' own TLS proxy has a self-signed one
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
	b.call("Page.enable", map[string]any{})
	b.call("Page.bringToFront", map[string]any{})
	return b
}

type reply struct {
	TargetID, SessionID string
	Result              struct{ Value any }
}

// send makes a request, and returns its id.
func (b *browser) send(method string, params map[string]any) int {
	b.calls++
	request := map[string]any{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	devtest.Must(b.to.Write(append(devtest.Must(json.Marshal(request)), 0)))
	return b.calls
}

// call waits for the reply to a request. It accepts any dialogue that opens meanwhile,
// such as the question whether to leave the page.
func (b *browser) call(method string, params map[string]any) reply {
	b.t.Helper()
	id := b.send(method, params)
	_ = b.from.SetReadDeadline(time.Now().Add(patience))
	for {
		data, err := b.replies.ReadBytes(0)
		var m struct {
			ID     int
			Method string
			Result reply
		}
		if err == nil {
			err = json.Unmarshal(data[:len(data)-1], &m)
		}
		if err != nil {
			b.t.Fatalf("%s: %v", method, err)
		}
		if m.Method == "Page.javascriptDialogOpening" {
			b.send("Page.handleJavaScriptDialog", map[string]any{"accept": true})
		}
		if m.ID == id {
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

// drag moves the mouse, pressed, between two fractions of the width of an element of
// the notebook in front.
func (b *browser) drag(selector string, from, to float64) {
	b.t.Helper()
	b.eval(find(selector) + `.scrollIntoView({block: "center"})`)
	// The notebook may scroll a little more as it lays out its cells.
	var box, before map[string]any
	eventually(b.t, selector+" is at rest", func() bool {
		before = box
		box, _ = b.eval(find(selector) + ".getBoundingClientRect().toJSON()").(map[string]any)
		return box != nil && maps.Equal(box, before)
	})
	left, top, width, height := box["x"].(float64), box["y"].(float64), box["width"].(float64), box["height"].(float64)
	for _, step := range []struct {
		kind string
		at   float64
	}{{"mousePressed", from}, {"mouseMoved", to}, {"mouseReleased", to}} {
		b.call("Input.dispatchMouseEvent", map[string]any{"type": step.kind, "x": left + step.at*width, "y": top + height/2, "button": "left", "clickCount": 1})
	}
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.drag(selector, 0.5, 0.5)
}

// press presses and releases a key, given its name and its virtual key code.
func (b *browser) press(key string, code int) {
	b.t.Helper()
	for _, kind := range []string{"rawKeyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", map[string]any{"type": kind, "key": key, "code": key, "windowsVirtualKeyCode": code})
	}
}

// Expressions about the notebook in front in JupyterLab.
const (
	panel        = `jupyterapp.shell.currentWidget`
	kernelIsIdle = panel + `.sessionContext.session.kernel.status == "idle"`
	controlsLive = panel + `.node.querySelector(".gpukit-explorer fieldset:enabled")`
	controlsDead = panel + `.node.querySelector(".gpukit-explorer fieldset:disabled")`
)

func find(selector string) string { return fmt.Sprintf("%s.node.querySelector(%q)", panel, selector) }

// outputOf is the text that a cell shows, counting cells from 0.
func outputOf(cell int) string {
	return fmt.Sprintf("%s.content.widgets[%d].outputArea.node.textContent", panel, cell)
}

func shows(cell int, text string) string { return fmt.Sprintf("%s.includes(%q)", outputOf(cell), text) }

func (b *browser) command(name string) {
	b.eval(fmt.Sprintf("void jupyterapp.commands.execute(%q)", name))
}

// awaitNotebook waits until the named notebook is in front, and has its kernel.
func (b *browser) awaitNotebook(name string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`%s.context.path == %q && %[1]s.sessionContext.session.kernel.connectionStatus == "connected"`, panel, name))
}

func (b *browser) setSource(cell int, source string) {
	b.eval(fmt.Sprintf("%s.content.model.cells.get(%d).sharedModel.setSource(%q)", panel, cell, source))
}

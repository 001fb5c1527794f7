// Package browser drives a headless Chromium in tests, through its DevTools pipe.
package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// patience is how long a reply may take on a loaded machine.
const patience = 3 * time.Minute

// A Tab is the one tab of a browser that reaches no host but 127.0.0.1.
type Tab struct {
	t        testing.TB
	to, from *os.File
	replies  *bufio.Reader
	session  string
	calls    int
}

// Open starts a browser with any further flags, and ends it with the test.
func Open(t testing.TB, flags ...string) *Tab {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		devtest.Missing(t, "chromium is not installed")
	}
	b := &Tab{t: t}
	var in, out *os.File
	if in, b.to, err = os.Pipe(); err == nil {
		b.from, out, err = os.Pipe()
	}
	if err != nil {
		t.Fatal(err)
	}
	b.replies = bufio.NewReader(b.from)
	// Its children may write on for a moment, which would fail the removal of a t.TempDir.
	profile := devtest.Must(os.MkdirTemp("", "chromium"))
	cmd := exec.Command(chromium, append([]string{"--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1200,1500",
		"--remote-debugging-pipe", "--user-data-dir=" + profile}, flags...)...)
	cmd.ExtraFiles = []*os.File{in, out}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = in.Close(), out.Close()
	t.Cleanup(func() {
		_, _ = b.to.Close(), b.from.Close() // which ends the browser
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		_ = os.RemoveAll(profile)
	})
	target := b.Call("Target.createTarget", map[string]any{"url": "about:blank"}).TargetID
	b.session = b.Call("Target.attachToTarget", map[string]any{"targetId": target, "flatten": true}).SessionID
	b.Call("Page.bringToFront", nil)
	return b
}

// A Reply holds the fields of DevTools' replies that tests use.
type Reply struct {
	TargetID, SessionID string
	Data                []byte
	Result              struct{ Value any }
	ExceptionDetails    json.RawMessage
}

// Call sends one command of the DevTools protocol, and waits for its reply.
func (b *Tab) Call(method string, params map[string]any) Reply {
	b.t.Helper()
	b.calls++
	request := map[string]any{"id": b.calls, "method": method}
	if params != nil {
		request["params"] = params
	}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	devtest.Must(b.to.Write(append(devtest.Must(json.Marshal(request)), 0)))
	_ = b.from.SetReadDeadline(time.Now().Add(patience))
	for {
		data, err := b.replies.ReadBytes(0)
		var m struct {
			ID     int
			Result Reply
			Error  json.RawMessage
		}
		if err == nil {
			err = json.Unmarshal(data[:len(data)-1], &m)
		}
		if err != nil || m.Error != nil {
			b.t.Fatalf("%s: %v %s", method, err, m.Error)
		}
		if m.ID == b.calls {
			return m.Result
		}
	}
}

// Eval returns the value of an expression, which must not throw.
func (b *Tab) Eval(expression string) any {
	b.t.Helper()
	reply := b.Call("Runtime.evaluate", map[string]any{"expression": expression, "returnByValue": true})
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// Load shows a file, whose path is absolute, and waits until it is complete.
func (b *Tab) Load(path string) {
	b.t.Helper()
	b.Eval("globalThis.replaced = true")
	b.Call("Page.navigate", map[string]any{"url": "file://" + path})
	for start := time.Now(); b.Eval(`!globalThis.replaced && document.readyState == "complete"`) != true; time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			b.t.Fatalf("%s did not load", path)
		}
	}
}

// Mouse sends "mouseMoved", "mousePressed" or "mouseReleased" at fractions of the width and
// the height of the first element that selector matches.
func (b *Tab) Mouse(kind, selector string, across, down float64) {
	b.t.Helper()
	box := b.Eval("{ const e = document.querySelector(`" + selector + "`); e.scrollIntoViewIfNeeded(); e.getBoundingClientRect().toJSON() }").(map[string]any)
	x, y := box["x"].(float64)+across*box["width"].(float64), box["y"].(float64)+down*box["height"].(float64)
	b.Call("Input.dispatchMouseEvent", map[string]any{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
}

// Click clicks the middle of the first element that selector matches.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.Mouse("mousePressed", selector, 0.5, 0.5)
	b.Mouse("mouseReleased", selector, 0.5, 0.5)
}

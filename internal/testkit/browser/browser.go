// Package browser drives a headless Chromium in tests, through its DevTools pipe.
package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

const (
	patience = 3 * time.Minute       // for a reply or a condition, on a loaded machine
	pause    = 50 * time.Millisecond // between two looks at the page
)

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
	b.Call("Page.enable", nil) // for its dialogues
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

// send makes a request, and returns its id.
func (b *Tab) send(method string, params map[string]any) int {
	b.calls++
	request := map[string]any{"id": b.calls, "method": method}
	if params != nil {
		request["params"] = params
	}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	devtest.Must(b.to.Write(append(devtest.Must(json.Marshal(request)), 0)))
	return b.calls
}

// request waits for the reply to one command. It accepts any dialogue that opens meanwhile,
// such as the question whether to leave the page.
func (b *Tab) request(method string, params map[string]any) (Reply, error) {
	b.t.Helper()
	id := b.send(method, params)
	_ = b.from.SetReadDeadline(time.Now().Add(patience))
	for {
		data, err := b.replies.ReadBytes(0)
		var m struct {
			ID     int
			Method string
			Result Reply
			Error  json.RawMessage
		}
		if err == nil {
			err = json.Unmarshal(data[:len(data)-1], &m)
		}
		switch {
		case err != nil:
			b.t.Fatalf("%s: %v", method, err)
		case m.Method == "Page.javascriptDialogOpening":
			b.send("Page.handleJavaScriptDialog", map[string]any{"accept": true})
		case m.ID == id && m.Error != nil:
			return Reply{}, errors.New(string(m.Error))
		case m.ID == id:
			return m.Result, nil
		}
	}
}

// Call sends one command of the DevTools protocol, which must succeed.
func (b *Tab) Call(method string, params map[string]any) Reply {
	b.t.Helper()
	reply, err := b.request(method, params)
	if err != nil {
		b.t.Fatalf("%s: %v", method, err)
	}
	return reply
}

func (b *Tab) evaluate(expression string) (any, error) {
	b.t.Helper()
	reply, err := b.request("Runtime.evaluate", map[string]any{"expression": expression, "returnByValue": true})
	if reply.ExceptionDetails != nil {
		err = errors.New(string(reply.ExceptionDetails))
	}
	return reply.Result.Value, err
}

// Eval returns the value of an expression, which must not throw.
func (b *Tab) Eval(expression string) any {
	b.t.Helper()
	value, err := b.evaluate(expression)
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Await waits until a condition holds. Until then it may throw, as on a page that is still loading.
func (b *Tab) Await(condition string) {
	b.t.Helper()
	for start := time.Now(); ; time.Sleep(pause) {
		value, err := b.evaluate("Boolean(" + condition + ")")
		if value == true {
			return
		}
		if time.Since(start) > patience {
			b.t.Fatalf("still waiting until %s (error: %v). The page reads:\n%v", condition, err, b.Eval("document.body.innerText"))
		}
	}
}

// Visit shows a URL, and waits until its page is complete.
func (b *Tab) Visit(url string) {
	b.t.Helper()
	b.replacePage("Page.navigate", map[string]any{"url": url})
}

// Load shows a file, whose path is absolute.
func (b *Tab) Load(path string) {
	b.t.Helper()
	b.Visit("file://" + path)
}

// Reload loads the page again, even if it asks to stay.
func (b *Tab) Reload() {
	b.t.Helper()
	b.replacePage("Page.reload", nil)
}

func (b *Tab) replacePage(method string, params map[string]any) {
	b.t.Helper()
	b.Eval("globalThis.replaced = true")
	b.Call(method, params)
	b.Await(`!globalThis.replaced && document.readyState == "complete"`)
}

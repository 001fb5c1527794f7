package relay

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/gpukit-go/gpukit/internal/notebook/cell"
	"github.com/gpukit-go/gpukit/internal/notebook/wire"
)

// A kernel routes the messages between Jupyter and GoNB. It keeps its own queue of cells,
// and gives GoNB one at a time. Only one goroutine may call its methods.
type kernel struct {
	toJupyter, toGoNB func(wire.Channel, wire.Message)

	info     json.RawMessage // the content of GoNB's kernel_info_reply
	hasGopls bool
	input    stdinMonitor
	paths    pathTrimmer

	running     *execution // the cell that GoNB is running
	queue       []*execution
	lastArrival time.Time // when the last execute_request arrived
	form        *form     // the running cell's form, if it has one
	completion  completion
}

func (k *kernel) fromJupyter(ch wire.Channel, m wire.Message) {
	switch {
	case m.Kind == "execute_request":
		k.enqueue(ch, m)
	case m.Kind == cell.ControlsRequest:
		k.toJupyter(ch, m.Response(cell.ControlsReply, wire.Object{"status": "ok", "open": k.forwardReport(m)}))
	case m.Kind == "kernel_info_request" && k.running != nil:
		// A page that has just loaded waits for the kernel_info_reply, which GoNB would not send until the
		// running cell ends. So send the saved copy.
		k.replyDirectly(ch, m, k.info)
	case m.Kind == "complete_request" && !k.hasGopls:
		k.replyDirectly(ch, m, completionAdvice(m))
	case m.Kind == "inspect_request" && !k.hasGopls:
		k.replyDirectly(ch, m, inspectionAdvice())
	case m.Kind == "complete_request":
		k.complete(ch, m)
	case m.Kind == "inspect_request":
		k.toGoNB(ch, withOrigin(ch, withClosedBrackets(m)))
	default:
		if m.Kind == "interrupt_request" && k.running != nil {
			k.running.interrupted = true
		}
		k.toGoNB(ch, withOrigin(ch, m))
	}
}

func (k *kernel) fromGoNB(ch wire.Channel, m wire.Message) {
	if ch == wire.IOPub {
		m = k.paths.trim(m)
	} else {
		var origin wire.Channel
		origin, m = splitOrigin(m)
		if origin == ownRequest {
			k.completed(m)
			return
		}
		if ch == wire.Shell {
			ch = origin
		}
	}
	if k.running == nil || m.ParentID != k.running.request.ID || !k.intercept(m) {
		k.toJupyter(ch, m)
	}
}

// replyDirectly answers a request without passing it to GoNB.
func (k *kernel) replyDirectly(ch wire.Channel, request wire.Message, content any) {
	k.toJupyter(wire.IOPub, request.Status("busy"))
	k.toJupyter(ch, request.Response(strings.TrimSuffix(request.Kind, "request")+"reply", content))
	k.toJupyter(wire.IOPub, request.Status("idle"))
	if k.running != nil {
		k.toJupyter(wire.IOPub, k.running.request.Status("busy")) // a page shows the latest status, and a cell is still running
	}
}

//go:build full

package jupyter

import (
	"maps"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

// This is how JupyterHub serves a user's JupyterLab.
func TestExplorerUnderABaseURLBehindTLS(t *testing.T) {
	const base = "/user/ada%40lab/"
	s := startServer(t, "--ServerApp.base_url="+base)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(devtest.Must(url.Parse(s.url))))
	t.Cleanup(proxy.Close)
	writeNotebook(t, filepath.Join(s.dir, "a.ipynb"), scaled, exploreScaled)
	b := openBrowser(t, proxy.URL+base+"lab/tree/a.ipynb?token="+s.token)
	b.awaitNotebook("a.ipynb")
	b.exploreWithKeys(1)
	b.click(done)
	b.await(shows(1, "Run the cell again to explore") + " && " + kernelIsIdle)
	if got := b.eval("location.protocol"); got != "https:" {
		t.Errorf("the page was served over %v", got)
	}
}

func TestExplorersThroughTheLifeOfAPage(t *testing.T) {
	s := startServer(t)
	writeNotebook(t, filepath.Join(s.dir, "a.ipynb"), scaled, exploreScaled)
	writeNotebook(t, filepath.Join(s.dir, "b.ipynb"), imports, "%%\nnb.Explore(\"align\", \"gemm\")")
	b := openBrowser(t, s.url+"/lab/tree/a.ipynb?token="+s.token)
	open := func(name string) {
		b.eval(`void jupyterapp.commands.execute("docmanager:open", {path: "` + name + `"})`)
		b.awaitNotebook(name)
	}
	b.awaitNotebook("a.ipynb")
	b.exploreWithKeys(1)

	t.Log("a second notebook's explorer leaves the first alive")
	open("b.ipynb")
	b.command("notebook:run-all-cells")
	b.await(controlsLive + " && " + shows(1, "band 16,"))
	b.eval(`{ const list = ` + find(".gpukit-explorer select") + `; list.value = 1; list.dispatchEvent(new Event("input", {bubbles: true})) }`)
	b.await(shows(1, "gemm:"))
	open("a.ipynb")
	b.drag(knob, 0.05, 0.75)
	b.await(shows(1, "by 4."))

	t.Log("after a reload the saved controls are dead, and the cell has ended")
	b.eval("globalThis.saved = false; void " + panel + ".context.save().then(() => saved = true)")
	b.await("saved")
	b.call("Page.reload", map[string]any{})
	b.await(`!("saved" in globalThis)`)
	b.awaitNotebook("a.ipynb")
	b.await(controlsDead + " && " + find(".gpukit-explorer i") + `.textContent.includes("not connected")`)
	eventually(t, "no cell's program runs", func() bool {
		lines := slices.Collect(maps.Values(descendants(s.cmd.Process.Pid)))
		return !strings.Contains(strings.Join(lines, " "), "/gonb_")
	})

	t.Log("after a restart too")
	b.exploreWithKeys(1)
	b.eval("globalThis.restarted = false; void " + panel + ".sessionContext.restartKernel().then(() => restarted = true)")
	b.await("restarted && !" + controlsLive)

	t.Log("an interrupt stops Run All, even in a shell command")
	b.setSource(0, "!echo under$((1))way; exec sleep 3600")
	b.command("notebook:run-all-cells")
	b.await(shows(0, "under1way"))
	b.command("notebook:interrupt-kernel")
	b.await(shows(0, "was not run") + " && " + outputOf(1) + ` == "" && ` + kernelIsIdle)
}

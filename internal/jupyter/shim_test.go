package jupyter

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/gpukit-go/gpukit/internal/devtest"
)

// A full module cache would hide the look-ups, so this test has an empty one.
func TestGoimportsListsModulesWithoutTheNetwork(t *testing.T) {
	var requests atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer proxy.Close()
	dir, goCommand := t.TempDir(), devtest.Must(exec.LookPath("go"))
	err := writeFiles(dir, map[string][]byte{"shim": shim, "go.mod": []byte("module cell\n\ngo 1.26\n\nrequire example.com/unused v1.0.0\n")})
	if err != nil {
		t.Fatal(err)
	}
	asks := func(command ...string) bool {
		cmd := exec.Command(command[0], append(command[1:], "list", "-m", "-e", "-json", "...")...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), goEnv+"="+goCommand, "GOMODCACHE="+filepath.Join(dir, "cache"),
			"GOPROXY="+proxy.URL, "GONOPROXY=none", "GOSUMDB=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return requests.Swap(0) > 0
	}
	if !asks(goCommand) {
		t.Fatal("go itself asks for nothing, so this test shows nothing")
	}
	if asks("sh", filepath.Join(dir, "shim")) {
		t.Error("the shim let go ask the network")
	}
}

// Package variables keeps a notebook's variables from one cell to the next. It runs in the kernel, and a
// patched GoNB calls it before each build and after each run.
//
// Before a build it gives the go command a changed copy of GoNB's main.go. In that copy, main first loads
// the earlier variables that it names, and finally saves its own; package carry does both. Code is added
// only to existing lines, so line numbers hold. The saved values replace the old ones only if the cell
// succeeds.
package variables

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/gpukit-go/gpukit/internal/cellsource"
	"github.com/gpukit-go/gpukit/internal/notebook/carry"
	"github.com/gpukit-go/gpukit/internal/snapshot"
)

// socketEnv names the socket on which GoNB sends its requests.
const socketEnv = "GPUKIT_NOTEBOOK_VARIABLES"

// Config holds the settings of a Server.
type Config struct {
	// Dir is a private folder with a short path.
	Dir string
	// Sessions is the socket on which the notebook's sessions are served.
	Sessions string
	// HasGopls is set if gopls is installed, and so needs the variables' types.
	HasGopls bool
}

// A Server holds the variables of one notebook.
type Server struct {
	config   Config
	listener net.Listener
	bridge   bridge
	store    *store
	module   string // GoNB's folder, or "" before the first build
	running  *cell  // the cell that is being built or run, or nil
}

// New opens the socket for GoNB.
func New(config Config) (*Server, error) {
	s := &Server{config: config, bridge: bridge(filepath.Join(config.Dir, "bridge"))}
	s.store = newStore(s.path(carry.FilesDir), config.Sessions)
	if err := os.MkdirAll(s.store.dir, 0o700); err != nil {
		return nil, err
	}
	err := s.bridge.create()
	if err == nil {
		s.listener, err = net.Listen("unix", filepath.Join(config.Dir, "vars"))
	}
	return s, err
}

// path returns the path of a file that the server and the cells exchange.
func (s *Server) path(name string) string { return filepath.Join(s.config.Dir, "values", name) }

const descriptionFile, journalFile = "source.json", "backups.json"

// Environ returns the environment variables that GoNB must be started with.
func (s *Server) Environ() []string {
	return []string{
		socketEnv + "=" + s.listener.Addr().String(), carry.DirEnv + "=" + s.path(""),
		cellsource.Env + "=" + s.path(descriptionFile), snapshot.JournalEnv + "=" + s.path(journalFile),
	}
}

// Requirement returns the lines that the cells' go.mod needs.
func (s *Server) Requirement() string {
	return fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", bridgeModule, string(s.bridge))
}

// A request is one line of JSON from GoNB, which sends each on a new connection and waits for the reply.
type request struct {
	Kind string

	// For "build" and "explain":
	Path   string // of main.go
	Places []cellsource.Place
	Cell   int
	AsItIs bool // the program is a test or runs in the browser, and has no variables

	Output string   // for "build failed" and "explain": what a tool printed
	Failed bool     // for "end"
	Words  []string // for "magic"
}

type reply struct {
	Flags         []string // for the go command
	Retry         bool     // run the go command again
	Listing, Note string   // to show in the cell
	Error         string   // fails the cell
}

// Serve answers GoNB's requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	context.AfterFunc(ctx, func() { _ = s.listener.Close() })
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return err
		}
		var r request
		if json.NewDecoder(conn).Decode(&r) == nil {
			_ = json.NewEncoder(conn).Encode(s.answer(ctx, r)) // GoNB reports a broken connection
		}
		_ = conn.Close()
	}
}

func (s *Server) answer(ctx context.Context, r request) (answer reply) {
	var err error
	switch r.Kind {
	case "build":
		answer, err = s.prepare(r)
	case "build failed":
		answer, err = s.retry(r.Output)
	case "explain":
		return reply{Error: s.store.explain(r.Output, r.Path, r.Places)}
	case "end":
		answer.Note, err = s.finish(ctx, r.Failed)
	case "magic":
		answer.Listing, err = s.store.magic(ctx, r.Words)
	}
	// Unless a build follows, declare the variables for goimports and gopls.
	if building := r.Kind == "build" || answer.Retry; err != nil || !building {
		s.running = nil
		if failure := s.declareAll(); err == nil {
			err = failure
		}
	}
	if err != nil {
		answer.Error = err.Error()
	}
	return answer
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

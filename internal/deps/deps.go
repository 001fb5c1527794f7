//go:build deps

// Package deps holds the module's requirements in go.mod until code imports them.
package deps

import (
	_ "github.com/charmbracelet/x/ansi"
	_ "github.com/charmbracelet/x/ansi/kitty"
	_ "github.com/charmbracelet/x/ansi/sixel"
	_ "github.com/cogentcore/webgpu/wgpu"
	_ "github.com/creack/pty"
	_ "github.com/janpfeifer/gonb/gonbui"
	_ "github.com/janpfeifer/gonb/gonbui/widgets"
	_ "github.com/klauspost/compress/gzip"
	_ "github.com/schollz/progressbar/v3"
	_ "github.com/spf13/cobra"
	_ "github.com/yuin/goldmark"
	_ "go.starlark.net/starlark"
	_ "golang.org/x/sync/errgroup"
	_ "golang.org/x/sys/cpu"
	_ "golang.org/x/term"
	_ "golang.org/x/text/encoding/unicode"
	_ "gonum.org/v1/gonum/mat"
	_ "gonum.org/v1/plot/plotter"
	_ "gorgonia.org/cu"
	_ "pgregory.net/rapid"
)

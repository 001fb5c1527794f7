// Command fxc compiles the built-in shaders as D3D12 would, with Microsoft's compiler FXC under Wine,
// and prints the time that each takes. It fails if FXC refuses a shader, or needs more than
// mostSeconds. Any arguments are further WGSL files, each with one entry point. Run it with
// `make fxc-times`.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	_ "github.com/gpukit-go/gpukit/gpukit/neat" // registers every built-in operation
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// mostSeconds limits the processor time for one shader. The slowest takes about a third of it.
	mostSeconds = 10
	// patience ends a compilation that is far over the limit.
	patience = 2 * time.Minute
)

var entryPoint = regexp.MustCompile(`(?s)@compute.*?\bfn (\w+)`)

func main() {
	log.SetFlags(0)
	work, err := os.MkdirTemp("", "fxc")
	if err != nil {
		log.Fatal(err)
	}
	passed := true
	check := func(name string, p kernels.Program) {
		seconds, err := compile(work, p)
		if err != nil {
			fmt.Printf("%s: %v\n", name, err)
		} else {
			fmt.Printf("%4.1f s  %s\n", seconds, name)
		}
		passed = passed && err == nil && seconds <= mostSeconds
	}
	seen := map[kernels.Program]bool{}
	for _, op := range kernels.Names() {
		for i, p := range kernels.Programs(op, kernels.Caps{FXC: true}) {
			if !seen[p] {
				seen[p] = true
				check(fmt.Sprintf("%s, shader %d (%s)", op, i+1, p.Entry), p)
			}
		}
	}
	for _, path := range os.Args[1:] {
		source, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		entry := entryPoint.FindSubmatch(source)
		if entry == nil {
			log.Fatalf("%s has no compute entry point", path)
		}
		check(path, kernels.Program{Source: string(source), Entry: string(entry[1])})
	}
	_ = os.RemoveAll(work)
	if !passed {
		log.Fatalf("a shader failed, or took more than %d s", mostSeconds)
	}
}

// compile translates p to HLSL in the folder work, and returns the seconds that FXC takes for it.
func compile(work string, p kernels.Program) (float64, error) {
	source, hlsl := filepath.Join(work, "shader.wgsl"), filepath.Join(work, "shader.hlsl")
	if err := os.WriteFile(source, []byte(p.Source), 0o600); err != nil {
		return 0, err
	}
	if _, err := run(".tools/naga/bin/naga", "--shader-model", "51", source, hlsl); err != nil {
		return 0, err
	}
	said, err := run("wine", ".tools/fxc/compile.exe", `.tools\fxc\d3dcompiler_47.dll`, hlsl, p.Entry)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(said), 64)
}

func run(args ...string) (string, error) {
	prefix, err := filepath.Abs(".tools/fxc/wine")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// The overrides make Wine use Microsoft's compiler and not its own, and skip installing .NET and a browser.
	cmd.Env = append(os.Environ(), "WINEPREFIX="+prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=d3dcompiler_47=n;mscoree=;mshtml=")
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", args[0], err, out, &complaints)
	}
	return string(out), nil
}

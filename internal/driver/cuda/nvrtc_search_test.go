//go:build cuda && cgo && linux

package cuda

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fakeNVRTC builds a library that has NVRTC's calls, and knows one compute capability.
func fakeNVRTC(t *testing.T, folder string, major, capability int) {
	t.Helper()
	source := fmt.Sprintf(`#include "nvrtc.h"
#define DEFINE(name, params, args) __asm__(".weak nvrtc" #name "\n.set nvrtc" #name ", one");
int one(int *n) { *n = 1; return 0; }
int archs(int *archs) { *archs = %d; return 0; }
NVRTC_CALLS(DEFINE)
__asm__(".set nvrtcGetSupportedArchs, archs");`, capability)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	cc := exec.Command("cc", "-shared", "-fPIC", "-I.", "-xc", "-o", fmt.Sprintf("%s/libnvrtc.so.%d", folder, major), "-")
	cc.Stdin = strings.NewReader(source)
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestNVRTCBesidePython(t *testing.T) {
	if _, err := os.Stat("nvrtc.h"); err != nil {
		t.Skip("the source tree is needed")
	}
	environment := t.TempDir()
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", environment).CombinedOutput(); err != nil {
		missing(t, fmt.Sprintf("python3 -m venv: %v\n%s", err, out))
	}
	// The releases are made up, so that no real NVRTC on this machine is found first.
	packages := glob([]string{environment}, "lib/python3*/site-packages")[0]
	newer, older := packages+"/nvidia/cu91/lib", packages+"/nvidia/cuda_nvrtc/lib"
	fakeNVRTC(t, newer, 91, 45)
	fakeNVRTC(t, older, 90, 20)
	t.Setenv("PATH", filepath.Join(environment, "bin"))
	t.Setenv(nvrtcVariable, "")
	t.Cleanup(func() { clear(chosenNVRTC.libraries) })

	for card, want := range map[target]string{
		{capability: 45, release: 91}: newer,
		{capability: 20, release: 91}: older,
		{capability: 45, release: 90}: older,
	} {
		if library, err := findNVRTC(card); err != nil || library.folder != want {
			t.Errorf("%+v: got %+v, %v; want the library in %s", card, library, err, want)
		}
	}
	_, err := findNVRTC(target{capability: 10, release: 91})
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "no longer compiles for compute capability 1.0") {
		t.Errorf("a card that every release refuses: %v", err)
	}
}

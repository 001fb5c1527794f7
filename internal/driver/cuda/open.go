//go:build cuda && cgo && linux

package cuda

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"gorgonia.org/cu"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

// These are the minimum requirements of the embedded PTX, which is version 8.1 for compute capability
// 7.0.
const (
	oldestCUDA       = 12010
	oldestDriver     = "530"
	oldestCapability = 7
)

// probe is an empty kernel that is loaded when the device is opened. A driver that cannot compile PTX
// thus makes the device unavailable, instead of failing each operation.
const probe = ".version 8.1\n.target sm_70\n.address_size 64\n.visible .entry probe()\n{\nret;\n}\n"

var remedies = map[result]string{
	noDevice:       "check nvidia-smi and CUDA_VISIBLE_DEVICES, and on a cluster ask the scheduler for a GPU",
	stubLibrary:    "take the toolkit's stubs folder out of LD_LIBRARY_PATH",
	driverMismatch: "the library and the kernel module differ, as after an upgrade: restart the machine",
	noCompiler:     "install the driver's libnvidia-ptxjitcompiler",
	deviceBusy:     "another process has the card to itself: wait, or choose another with CUDA_VISIBLE_DEVICES",
	outOfMemory:    "other processes fill the card: wait, or choose another with CUDA_VISIBLE_DEVICES",
}

func init() { driver.Register("cuda", open) }

func open() (driver.Driver, error) {
	d, err := start()
	if err == nil {
		return d, nil
	}
	// The cause is included as text only, so that the error does not match ErrDeviceLost or
	// ErrOutOfMemory.
	err = resultOf(err)
	reason := err.Error()
	if r, ok := errors.AsType[result](err); ok {
		remedy := remedies[r]
		if remedy == "" {
			remedy = "check that nvidia-smi works"
		}
		reason += "; " + remedy
	}
	return nil, fmt.Errorf("%w: %s", driver.ErrUnavailable, reason)
}

func start() (*device, error) {
	if err := load(); err != nil {
		return nil, err
	}
	version := cu.Version()
	release := fmt.Sprintf("CUDA %d.%d", version/1000, version%1000/10)
	if version < oldestCUDA {
		return nil, fmt.Errorf("the NVIDIA driver is for %s; install version %s or later", release, oldestDriver)
	}
	card, name, err := firstCard()
	if err != nil {
		return nil, err
	}
	d := &device{
		info:    driver.Info{Device: "cuda", Adapter: name, Driver: release, DriverVersion: moduleVersion(), F64: true, Emulated: emulated()},
		modules: map[kernels.Program]*module{},
	}
	d.info.MaxBinding, d.info.MaxGroupSize, d.info.MaxGroupMemory = d.Caps().MaxBinding, kernels.MaxBlock, kernels.MaxShared
	if d.processors, err = card.Attribute(cu.MultiprocessorCount); err != nil {
		return nil, err
	}
	d.target, err = targetOf(card, version, d.info.Emulated)
	if err != nil {
		return nil, err
	}
	if d.context, err = newContext(card); err != nil {
		return nil, err
	}
	err = d.do("starting", func() (err error) {
		if d.stream, err = cu.MakeStream(cu.NonBlocking); err == nil {
			_, err = cu.LoadData(probe)
		}
		return err
	})
	if err != nil {
		_ = d.context.Destroy()
		return nil, err
	}
	return d, nil
}

// moduleVersion returns the version of NVIDIA's kernel module, such as "550.54.15", or "".
func moduleVersion() string {
	text, _ := os.ReadFile("/sys/module/nvidia/version")
	return strings.TrimSpace(string(text))
}

// firstCard returns the first visible card that can run the kernels.
func firstCard() (cu.Device, string, error) {
	n, err := cu.NumDevices()
	if err != nil {
		return 0, "", err
	}
	var refusal error = noDevice
	for i := range n {
		card, err := cu.GetDevice(i)
		if err != nil {
			return 0, "", err
		}
		name, err := card.Name()
		if err != nil {
			return 0, "", err
		}
		major, err := card.Attribute(cu.ComputeCapabilityMajor)
		if err != nil || major >= oldestCapability {
			return card, name, err
		}
		refusal = fmt.Errorf("%s has compute capability %d.x and the kernels need %d.0 (Volta) or later; use the device webgpu",
			name, major, oldestCapability)
	}
	return 0, "", refusal
}

// targetOf returns the NVRTC target for a card and its driver.
func targetOf(card cu.Device, driverVersion int, emulated bool) (target, error) {
	major, err := card.Attribute(cu.ComputeCapabilityMajor)
	if err != nil {
		return target{}, err
	}
	minor, err := card.Attribute(cu.ComputeCapabilityMinor)
	return target{capability: 10*major + minor, release: driverVersion / 1000, onlyPTX: emulated}, err
}

// newContext creates a CUDA context on card, without leaving it current on any thread.
func newContext(card cu.Device) (cu.CUContext, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if _, err := card.MakeContext(cu.SchedAuto); err != nil {
		return cu.CUContext{}, err
	}
	return cu.PopCurrentCtx()
}

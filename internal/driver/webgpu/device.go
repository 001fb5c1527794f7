//go:build cgo

package webgpu

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

func init() { driver.Register("webgpu", Open) }

type device struct {
	instance *wgpu.Instance
	adapter  *wgpu.Adapter
	gpu      *wgpu.Device
	queue    *wgpu.Queue
	info     driver.Info
	caps     kernels.Caps

	commandBatch
	clock    clock
	passes   passCounter
	retired  []*stage // stages that were freed while their mapping was pending
	counters driver.Counters
}

// Open opens the system's high-performance adapter, and requests the highest limits that it supports.
func Open() (driver.Driver, error) {
	d := &device{}
	if err := d.open(); err != nil {
		d.release()
		return nil, fmt.Errorf("%w: %w", driver.ErrUnavailable, err)
	}
	return d, nil
}

var opening sync.Mutex

func (d *device) findAdapter() error {
	opening.Lock()
	defer opening.Unlock()
	// Mesa looks for a Wayland display, and prints a warning if this variable is unset. Newer versions
	// also create a file in that folder, and crash if they cannot.
	const runtimeDir = "XDG_RUNTIME_DIR"
	if runtime.GOOS == "linux" && os.Getenv(runtimeDir) == "" {
		if dir, err := os.MkdirTemp("", "gpukit-"); err == nil {
			_ = os.Setenv(runtimeDir, dir)
			defer func() { _, _ = os.Unsetenv(runtimeDir), os.RemoveAll(dir) }()
		}
	}
	wgpu.SetLogLevel(wgpu.LogLevelOff)
	if d.instance = createInstance(); d.instance != nil {
		d.adapter, _ = d.instance.RequestAdapter(&wgpu.RequestAdapterOptions{PowerPreference: wgpu.PowerPreferenceHighPerformance})
	}
	switch {
	case d.adapter != nil:
		return nil
	case runtime.GOOS == "linux":
		return errors.New("no Vulkan driver was found; install your card's, or Mesa's with: sudo apt-get install libvulkan1 mesa-vulkan-drivers")
	}
	return errors.New("no Metal, D3D12 or Vulkan adapter was found; install your card's driver")
}

func (d *device) open() (err error) {
	if err := d.findAdapter(); err != nil {
		return err
	}
	var features []wgpu.FeatureName
	for _, f := range []wgpu.FeatureName{wgpu.NativeFeatureShaderF64, wgpu.FeatureNameTimestampQuery} {
		if d.adapter.HasFeature(f) {
			features = append(features, f)
		}
	}
	limits := d.adapter.GetLimits().Limits
	limits.MaxPushConstantSize = 0 // the Go binding reports an invalid value here
	about := d.adapter.GetInfo()
	d.gpu, err = d.adapter.RequestDevice(&wgpu.DeviceDescriptor{RequiredFeatures: features, RequiredLimits: &wgpu.RequiredLimits{Limits: limits}})
	if err != nil {
		return fmt.Errorf("the adapter %s refused to open; update its driver", about.DriverDescription)
	}
	d.queue = d.gpu.GetQueue()

	largest := min(limits.MaxStorageBufferBindingSize, limits.MaxBufferSize, 1<<30)
	d.caps = kernels.Caps{
		F64:        d.gpu.HasFeature(wgpu.NativeFeatureShaderF64),
		FXC:        about.BackendType == wgpu.BackendTypeD3D12,
		MaxRegions: min(int(limits.MaxStorageBuffersPerShaderStage), kernels.MaxRegions),
		MaxBinding: 1 << (bits.Len64(largest) - 1),
		Align:      max(16, int(limits.MinStorageBufferOffsetAlignment)),

		NoCompareAndSwap: about.BackendType != wgpu.BackendTypeVulkan,
		MaxGroupSize:     int(min(limits.MaxComputeInvocationsPerWorkgroup, limits.MaxComputeWorkgroupSizeX)),
		MaxGroupMemory:   int(limits.MaxComputeWorkgroupStorageSize),
	}
	d.info = driver.Info{
		Device:        "webgpu",
		Adapter:       about.DriverDescription, // about.Name holds only a number
		Driver:        about.BackendType.String(),
		DriverVersion: driverVersion(about),
		Software:      about.AdapterType == wgpu.AdapterTypeCPU,
		F64:           d.caps.F64,

		MaxBinding:     d.caps.MaxBinding,
		MaxGroupSize:   d.caps.MaxGroupSize,
		MaxGroupMemory: d.caps.MaxGroupMemory,
	}
	if err := d.openBatch(); err != nil {
		return err
	}
	if err := d.openPassCounter(); err != nil {
		return err
	}
	if d.gpu.HasFeature(wgpu.FeatureNameTimestampQuery) && d.openClock() != nil {
		// The adapter is still usable without timestamps.
		release(d.clock.queries)
		d.clock = clock{ticks: d.clock.ticks}
	}
	return nil
}

func (d *device) Info() driver.Info  { return d.info }
func (d *device) Caps() kernels.Caps { return d.caps }

func (d *device) Counters() driver.Counters {
	c := d.counters
	report := d.instance.GenerateReport()
	for _, hub := range []*wgpu.HubReport{report.Vulkan, report.Metal, report.Dx12} {
		if hub == nil {
			continue
		}
		for _, r := range []wgpu.RegistryReport{
			hub.Buffers, hub.BindGroups, hub.BindGroupLayouts, hub.PipelineLayouts, hub.ComputePipelines,
			hub.ShaderModules, hub.CommandBuffers, hub.QuerySets,
		} {
			c.Objects += int64(r.NumKeptFromUser)
		}
	}
	return c
}

// Close drops unsubmitted work. Submitted work cannot be stopped, so a busy device is released in the
// background once that work ends.
func (d *device) Close() error {
	d.discard()
	if d.gpu.Poll(false, nil) {
		d.release()
		return nil
	}
	go func() {
		for !d.gpu.Poll(false, nil) {
			time.Sleep(10 * time.Millisecond)
		}
		d.release()
	}()
	return nil
}

func (d *device) release() {
	d.reapStages()
	d.passes.release()
	release(d.clock.queries)
	release(d.clock.ticks)
	release(d.scalars)
	release(d.uploads)
	release(d.queue)
	release(d.gpu)
	release(d.adapter)
	release(d.instance)
}

// release frees a wgpu object unless it is nil. The Go binding has no finalizers.
func release[T any, P interface {
	*T
	Release()
}](object P) {
	if object != nil {
		object.Release()
	}
}

var boilerplate = regexp.MustCompile(`^wgpu\.\S+: |Validation Error|Caused by:|In wgpu\w+|\x1b\[[0-9;]*m`)

// cleanError strips wgpu's boilerplate from an error's text. It also converts errors about memory and
// about a lost device to those of package driver.
func cleanError(err error) error {
	if err == nil {
		return nil
	}
	text := strings.TrimSpace(boilerplate.ReplaceAllString(err.Error(), ""))
	switch lower := strings.ToLower(text); {
	case strings.Contains(lower, "not enough memory") || strings.Contains(lower, "out of memory"):
		return fmt.Errorf("%w on the device", driver.ErrOutOfMemory)
	case strings.Contains(lower, "device is lost"):
		return driver.ErrDeviceLost
	}
	return errors.New(text)
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// A GPULocator tells the device auto how to open a GPU and when to use it.
type GPULocator struct {
	// Find opens the GPU. Auto calls Find only when a call is large enough for a GPU, so small jobs
	// never pay for opening one.
	Find func(context.Context) (Backend, error)
	// Crossovers returns, for each operation, the measured amount of work from which the given GPU is
	// faster than the CPU. For a nil argument it returns each operation's lowest crossover on any tuned
	// GPU.
	Crossovers func(*driver.Info) map[string]float64
}

// An openGPU is the GPU that GPULocator.Find opened, with its measured crossovers.
type openGPU struct {
	GPU        Backend
	crossovers map[string]float64
}

// NewRouter returns the backend of the device auto, which runs each call on the CPU or on a GPU.
func NewRouter(ctx context.Context, c Config, route GPULocator) Backend {
	c.Device = "cpu"
	r := &router{cpu: NewHost(c).(*hostBackend), locator: route, lowestCrossovers: route.Crossovers(nil), alwaysGPU: c.AnyAdapter}
	if r.alwaysGPU {
		_, _ = r.ensureGPU(ctx) // a failure is kept, and reported at the first operation
	}
	return r
}

type router struct {
	cpu              *hostBackend
	locator          GPULocator
	lowestCrossovers map[string]float64
	alwaysGPU        bool // for tests: all work goes to the GPU

	mu          sync.Mutex // held while the GPU is being opened
	opened      atomic.Pointer[openGPU]
	unavailable atomic.Pointer[error] // why there is no GPU to use

	// startUpShare adds up the CPU time of calls that would have been faster on a GPU, in billionths
	// of the time that opening the GPU takes.
	startUpShare atomic.Int64
	fallbacks    atomic.Int64
	noted        sync.Map
}

// A mirroredTensor may have one copy on the CPU and one on the GPU. onCPU and onGPU say which copies
// are up to date, and both are false until the tensor is first written. Uploaded data keeps its CPU
// copy, so it survives the loss of the GPU.
type mirroredTensor struct {
	mu           sync.Mutex
	size         int
	cpu          *hostStore
	gpu          Store
	onCPU, onGPU bool
}

// ensureGPU returns the GPU. The first call tries to open it.
func (r *router) ensureGPU(ctx context.Context) (*openGPU, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.opened.Load() == nil && r.unavailable.Load() == nil {
		gpu, err := r.locator.Find(ctx)
		switch {
		case err == nil:
			r.opened.Store(&openGPU{gpu, r.locator.Crossovers(new(gpu.Info()))})
		case ctx.Err() != nil:
			return nil, ctx.Err()
		default:
			r.unavailable.Store(&err)
		}
	}
	if why := r.unavailable.Load(); why != nil {
		return nil, *why
	}
	return r.opened.Load(), nil
}

// healthyGPU returns the GPU if it is open and has not been lost, and otherwise nil.
func (r *router) healthyGPU() Backend {
	if route := r.opened.Load(); route != nil && r.unavailable.Load() == nil {
		return route.GPU
	}
	return nil
}

// noteOnce shows the user a note, unless a note of the same kind has been shown.
func (r *router) noteOnce(ctx context.Context, kind, format string, args ...any) {
	if _, told := r.noted.LoadOrStore(kind, true); !told {
		progress.Note(ctx, format, args...)
	}
}

// noteLoss checks whether err says that the GPU is lost, and if so sends all later work to the CPU. It
// returns err unchanged.
func (r *router) noteLoss(ctx context.Context, err error) error {
	if errors.Is(err, driver.ErrDeviceLost) && !errors.Is(err, errStale) && r.unavailable.CompareAndSwap(nil, &err) {
		r.noteOnce(ctx, "gpu", "auto carries on with the CPU: %v", err)
	}
	return err
}

// toCPU brings t's CPU copy up to date.
func (r *router) toCPU(ctx context.Context, t *mirroredTensor) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cpu == nil {
		s, err := r.cpu.Alloc(ctx, t.size, false)
		if err != nil {
			return err
		}
		t.cpu = s.(*hostStore)
	}
	if t.onGPU && !t.onCPU {
		if err := r.noteLoss(ctx, r.opened.Load().GPU.Read(ctx, []Piece{{t.gpu, 0, t.cpu.data}})); err != nil {
			return err
		}
		t.onCPU = true
	}
	return nil
}

// toGPU brings t's GPU copy up to date.
func (r *router) toGPU(ctx context.Context, gpu Backend, t *mirroredTensor) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.gpu != nil && gpu.Lost(t.gpu) && (t.onCPU || !t.onGPU) {
		gpu.Free(t.gpu)
		t.gpu, t.onGPU = nil, false
	}
	if t.gpu == nil {
		s, err := gpu.Alloc(ctx, t.size, false)
		if err != nil {
			return err
		}
		t.gpu = s
	}
	if t.onCPU && !t.onGPU {
		if err := gpu.Write(ctx, Piece{t.gpu, 0, t.cpu.data}); err != nil {
			return err
		}
		t.onGPU = true
	}
	return nil
}

func (t *mirroredTensor) currentCopies() (onCPU, onGPU bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.onCPU, t.onGPU
}

func (t *mirroredTensor) gpuCopy() Store {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.gpu
}

func (t *mirroredTensor) setCurrent(onCPU, onGPU bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.onCPU, t.onGPU = onCPU, onGPU
}

func (t *mirroredTensor) onlyOnGPU() bool {
	onCPU, onGPU := t.currentCopies()
	return onGPU && !onCPU
}

func (r *router) Alloc(ctx context.Context, size int, zero bool) (Store, error) {
	t := &mirroredTensor{size: size, onCPU: zero}
	if zero || r.healthyGPU() == nil {
		s, err := r.cpu.Alloc(ctx, size, zero)
		if err != nil {
			return nil, err
		}
		t.cpu = s.(*hostStore)
	}
	return t, nil
}

func (r *router) Free(s Store) {
	t := s.(*mirroredTensor)
	if t.cpu != nil {
		r.cpu.Free(t.cpu)
	}
	if t.gpu != nil {
		r.opened.Load().GPU.Free(t.gpu)
	}
}

// Write writes src to each up-to-date copy of the tensor (CPU, GPU or both), so that a small change
// never forces the whole tensor to be uploaded again.
func (r *router) Write(ctx context.Context, src Piece) error {
	ctx = withoutBatch(ctx)
	t := src.Store.(*mirroredTensor)
	onCPU, onGPU := t.currentCopies()
	if onGPU {
		err := r.noteLoss(ctx, r.opened.Load().GPU.Write(ctx, Piece{t.gpu, src.Offset, src.Data}))
		if !onCPU && (err == nil || len(src.Data) < t.size) {
			return err
		}
		onGPU = err == nil
	}
	t.setCurrent(onCPU, onGPU)
	if err := r.toCPU(ctx, t); err != nil {
		return err
	}
	t.setCurrent(true, onGPU)
	return r.cpu.Write(ctx, Piece{t.cpu, src.Offset, src.Data})
}

func (r *router) Read(ctx context.Context, dst []Piece) error {
	var fromCPU, fromGPU []Piece
	for _, p := range dst {
		t := p.Store.(*mirroredTensor)
		if t.onlyOnGPU() {
			fromGPU = append(fromGPU, Piece{t.gpu, p.Offset, p.Data})
			continue
		}
		if err := r.toCPU(ctx, t); err != nil {
			return err
		}
		fromCPU = append(fromCPU, Piece{t.cpu, p.Offset, p.Data})
	}
	if fromCPU != nil {
		if err := r.cpu.Read(ctx, fromCPU); err != nil {
			return err
		}
	}
	if fromGPU != nil {
		return r.noteLoss(ctx, r.opened.Load().GPU.Read(ctx, fromGPU))
	}
	return nil
}

func (r *router) Prefetch(ctx context.Context, s Store) error {
	if t := s.(*mirroredTensor); t.onlyOnGPU() {
		return r.noteLoss(ctx, r.opened.Load().GPU.Prefetch(ctx, t.gpu))
	}
	return nil
}

func (r *router) Wait(ctx context.Context, faults FaultPolicy) error {
	if gpu := r.healthyGPU(); gpu != nil {
		return r.noteLoss(ctx, gpu.Wait(ctx, faults))
	}
	return nil
}

func (r *router) Warm(ctx context.Context, ops []string) error {
	route, err := r.ensureGPU(ctx)
	if err != nil {
		return ctx.Err()
	}
	return r.noteLoss(ctx, route.GPU.Warm(ctx, ops))
}

func (r *router) Lost(s Store) bool {
	t := s.(*mirroredTensor)
	return t.onlyOnGPU() && r.opened.Load().GPU.Lost(t.gpu)
}

func (r *router) Reopen(ctx context.Context) error {
	route := r.opened.Load()
	if route == nil {
		return nil
	}
	if err := route.GPU.Reopen(ctx); err != nil {
		return err
	}
	r.unavailable.Store(nil)
	r.noted.Delete("gpu")
	return nil
}

func (r *router) Info() driver.Info {
	info := r.cpu.Info()
	info.Device = "auto"
	if route := r.opened.Load(); route != nil {
		gpu := route.GPU.Info()
		info.Adapter = fmt.Sprintf("%s and %s", info.Adapter, gpu.Adapter)
		info.Software, info.Emulated, info.DriverVersion = gpu.Software, gpu.Emulated, gpu.DriverVersion
		info.MaxBinding, info.MaxGroupSize, info.MaxGroupMemory = gpu.MaxBinding, gpu.MaxGroupSize, gpu.MaxGroupMemory
	}
	return info
}

func (r *router) Stats() Stats {
	s := r.cpu.Stats()
	s.Fallbacks = r.fallbacks.Load()
	if route := r.opened.Load(); route != nil {
		s = Sum(s, route.GPU.Stats())
	}
	return s
}

func (r *router) Close() error {
	err := r.cpu.Close()
	if route := r.opened.Load(); route != nil {
		err = errors.Join(err, route.GPU.Close())
	}
	return err
}

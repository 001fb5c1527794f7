package neat

import (
	"context"
	"sync"

	"github.com/gpukit-go/gpukit/gpukit"
)

// A State is the memory of every network of a population: what self-connections,
// gates and back edges carry to the next step. It stays on the device, and each
// call continues where the last one ended. Concurrent calls take turns; give
// each sequence a State of its own.
//
// If the device is lost, or a call is interrupted, clear the state before going on.
type State struct {
	population *Population

	mu     sync.Mutex
	tensor *gpukit.Tensor // nil while cleared
	epoch  int
}

// NewState returns a cleared state.
func (p *Population) NewState() *State { return &State{population: p} }

// Activate is [Population.Activate] continuing from the state.
func (s *State) Activate(ctx context.Context, rows [][]float64) ([][]float64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.population.activate(ctx, s, rows, false)
}

// ActivateEach is [Population.ActivateEach] continuing from the state.
func (s *State) ActivateEach(ctx context.Context, rows [][]float64) ([][]float64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.population.activate(ctx, s, rows, true)
}

// Step is [Population.Step] continuing from the state.
func (s *State) Step(ctx context.Context, outputs, inputs []float64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.population.step(ctx, s, outputs, inputs)
}

// Run is [Population.Run] continuing from the state. Any number of steps can be
// queued before one read.
func (s *State) Run(ctx context.Context, rows *gpukit.Tensor) (*gpukit.Tensor, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.population.runTensor(ctx, s, rows)
}

// Clear sets the state to zeros and frees its device memory until its next use.
// Call it also when finished with the state.
func (s *State) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget()
}

func (s *State) forget() {
	if s != nil && s.tensor != nil {
		s.tensor.Release()
		s.tensor = nil
	}
}

// prepare gives the state its tensor. The caller has acquired the population.
func (s *State) prepare(ctx context.Context) (err error) {
	p := s.population
	if s.tensor == nil || s.epoch != p.epoch {
		s.forget()
		s.epoch = p.epoch
		s.tensor, err = p.resident.session.Zeros(ctx, p.resident.dtype, p.resident.StateLen())
	}
	return err
}

package engine

import (
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	maxRegions = 8
	maxScalars = kernels.MaxScalars
	// maxBindings limits the number of cached bind groups. When it is reached, the cache drops all of
	// them.
	maxBindings = 2048
)

// A cache keeps compiled pipelines for the whole session, and keeps each bind group until one of the
// group's buffers is freed.
type cache struct {
	driver    driver.Driver
	pipelines map[kernels.Program]*pipeline
	bindings  map[bindingKey]driver.Binding
}

type pipeline struct{ compiled driver.Pipeline }

type bindingKey struct {
	pipeline *pipeline
	args     [maxRegions]driver.Range
}

func newCache(d driver.Driver) cache {
	return cache{d, map[kernels.Program]*pipeline{}, map[bindingKey]driver.Binding{}}
}

// unbind drops the bind groups that refer to m, or all of them if m is nil.
func (c *cache) unbind(m driver.Mem) {
	for key, b := range c.bindings {
		if m == nil || slices.ContainsFunc(key.args[:], func(r driver.Range) bool { return r.Mem == m }) {
			c.driver.Unbind(b)
			delete(c.bindings, key)
		}
	}
}

func (j *gpuJob) compile(program kernels.Program) (p *pipeline, fresh bool) {
	if j.noHopper {
		program.Hopper = ""
	}
	if p := j.cache.pipelines[program]; p != nil {
		return p, false
	}
	p = &pipeline{}
	j.timed(&j.stats.Phases.Compile, func() (err error) {
		if p.compiled, err = j.driver.Compile(program); err != nil {
			return fmt.Errorf("compiling %s: %w", program.Entry, err)
		}
		return nil
	})
	j.cache.pipelines[program] = p
	j.stats.PipelinesCompiled++
	return p, true
}

func (j *gpuJob) bind(p *pipeline, args []driver.Range) (b driver.Binding) {
	key := bindingKey{pipeline: p}
	copy(key.args[:], args)
	if b, ok := j.cache.bindings[key]; ok {
		j.stats.BindGroupsReused++
		return b
	}
	j.timed(&j.stats.Phases.Bind, func() (err error) {
		if len(j.cache.bindings) >= maxBindings {
			j.cache.unbind(nil)
		}
		b, err = j.driver.Bind(p.compiled, args)
		return err
	})
	j.cache.bindings[key] = b
	j.stats.BindGroupsCreated++
	return b
}

package engine

import (
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/kernels"
)

const (
	// usualRegions is the number of regions that nearly every launch stays within.
	usualRegions = 8
	// maxBindings limits the number of cached bind groups. When it is reached, the cache drops all of
	// them.
	maxBindings = 2048
	// maxPipelines limits the number of compiled kernels, each of which may hold half a megabyte. When
	// it is reached, the cache drops the one that was used longest ago.
	maxPipelines = 512
)

// A cache keeps the pipelines that were used last. It keeps each bind group until the group's pipeline is
// dropped, or one of its buffers is freed.
type cache struct {
	driver driver.Driver
	limit  int // of pipelines
	// pipelines is in order of last use. Searching it is faster than a map, which would hash up to
	// megabytes of source for each launch, since two strings at the same address are equal at once.
	pipelines []*pipeline
	bindings  map[bindingKey]driver.Binding
}

type pipeline struct {
	program  kernels.Program
	compiled driver.Pipeline
}

type bindingKey struct {
	pipeline *pipeline
	args     [usualRegions]driver.Range
	// more is nil or a moreRanges, so that the usual key is quick to hash.
	more any
}

type moreRanges [kernels.MaxRegions - usualRegions]driver.Range

func newCache(d driver.Driver, limit int) cache {
	return cache{driver: d, limit: limit, bindings: map[bindingKey]driver.Binding{}}
}

// unbindIf drops the bind groups whose keys match.
func (c *cache) unbindIf(match func(bindingKey) bool) {
	for key, b := range c.bindings {
		if match(key) {
			c.driver.Unbind(b)
			delete(c.bindings, key)
		}
	}
}

// unbind drops the bind groups that refer to m.
func (c *cache) unbind(m driver.Mem) {
	c.unbindIf(func(key bindingKey) bool {
		more, _ := key.more.(moreRanges)
		refers := func(r driver.Range) bool { return r.Mem == m }
		return slices.ContainsFunc(key.args[:], refers) || key.more != nil && slices.ContainsFunc(more[:], refers)
	})
}

func (c *cache) unbindAll() { c.unbindIf(func(bindingKey) bool { return true }) }

// dropOldest drops the pipeline that was used longest ago, with its bind groups.
func (c *cache) dropOldest() {
	oldest := c.pipelines[0]
	c.pipelines = slices.Delete(c.pipelines, 0, 1)
	c.unbindIf(func(key bindingKey) bool { return key.pipeline == oldest })
	c.driver.Drop(oldest.compiled)
}

func (c *cache) close() {
	c.unbindAll()
	for len(c.pipelines) > 0 {
		c.dropOldest()
	}
}

// find returns the pipeline of program and marks it as used, or returns nil.
func (c *cache) find(program kernels.Program) *pipeline {
	for i, p := range slices.Backward(c.pipelines) {
		if p.program == program {
			c.pipelines = append(slices.Delete(c.pipelines, i, i+1), p)
			return p
		}
	}
	return nil
}

func (j *gpuJob) compile(program kernels.Program) (p *pipeline, fresh bool) {
	if j.noHopper {
		program.Hopper = ""
	}
	if p := j.cache.find(program); p != nil {
		return p, false
	}
	p = &pipeline{program: program}
	j.timed(&j.stats.Phases.Compile, func() (err error) {
		if p.compiled, err = j.driver.Compile(program); err != nil {
			return fmt.Errorf("compiling %s: %w", program.Entry, err)
		}
		if len(j.cache.pipelines) == j.cache.limit {
			j.cache.dropOldest()
		}
		return nil
	})
	j.cache.pipelines = append(j.cache.pipelines, p)
	j.stats.PipelinesCompiled++
	return p, true
}

func (j *gpuJob) bind(p *pipeline, args []driver.Range) (b driver.Binding) {
	key := bindingKey{pipeline: p}
	if copy(key.args[:], args) < len(args) {
		var more moreRanges
		copy(more[:], args[usualRegions:])
		key.more = more
	}
	if b, ok := j.cache.bindings[key]; ok {
		j.stats.BindGroupsReused++
		return b
	}
	j.timed(&j.stats.Phases.Bind, func() (err error) {
		if len(j.cache.bindings) >= maxBindings {
			j.cache.unbindAll()
		}
		b, err = j.driver.Bind(p.compiled, args)
		return err
	})
	j.cache.bindings[key] = b
	j.stats.BindGroupsCreated++
	return b
}

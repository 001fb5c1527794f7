package neat_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/gpukit/neat"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestQueueKeepsOrderAndJobsApart(t *testing.T) {
	networks := append(sparse(3, small), feedback(), devtest.Must(neat.MLP(1, "relu", 2, 5)))
	networks = append(networks, networks[0], networks[0], networks[0]) // an uneven share
	rows := randomRows(64, 4)
	devtest.Each(t, func(t *testing.T, s *gpukit.Session) {
		q := neat.NewQueue(s)
		defer q.Release()
		var (
			mu             sync.Mutex
			want           [][]float64
			added, waiting sync.WaitGroup
		)
		for i, row := range rows {
			n := networks[i%len(networks)]
			row = row[:n.Inputs()]
			alone := exactly(t, [][]float64{row}, n)
			added.Add(1)
			waiting.Go(func() {
				mu.Lock()
				job := devtest.Must(q.Add(n, row))
				want = append(want, alone[0])
				mu.Unlock()
				added.Done()
				agree(t, s, [][]float64{devtest.Must(job.Wait(t.Context()))}, alone)
			})
		}
		added.Wait()
		c := cost(s, func() { agree(t, s, devtest.Must(q.Flush(t.Context())), want) })
		waiting.Wait()
		if c.ReadBacks != 1 || c.Submissions > 1 || q.Len() != 0 {
			t.Errorf("want one submission and one read-back; got\n%v", c)
		}
		c = cost(s, func() { agree(t, s, devtest.Must(q.Flush(t.Context())), nil) })
		if c.Operations+c.Submissions+c.ReadBacks+c.Allocations+c.Reuses+c.BytesUploaded != 0 {
			t.Errorf("an empty flush cost\n%v", c)
		}
	})
}

func TestQueueKeepsNetworksResident(t *testing.T) {
	s, networks := devtest.Shared(t, "cpu"), sparse(3, small)
	q := neat.NewQueue(s)
	defer q.Release()
	flush := func(order ...int) int64 {
		for _, i := range order {
			devtest.Must(q.Add(networks[i], make([]float64, 4)))
		}
		return cost(s, func() { devtest.Must(q.Flush(t.Context())) }).BytesUploaded
	}
	if first, second := flush(0, 1, 2), flush(2, 0, 1); second != 3*4*4 || first <= second {
		t.Errorf("uploaded %d bytes, then %d; want only the rows the second time", first, second)
	}
}

func TestQueueErrors(t *testing.T) {
	q := neat.NewQueue(devtest.Shared(t, "cpu"))
	defer q.Release()
	_, err := q.Add(feedback(), []float64{1, 2})
	wantError(t, err, "it has 2 values, but the network has 1 inputs")
	job := devtest.Must(q.Add(feedback(), []float64{1}))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = q.Flush(ctx)
	if _, waited := job.Wait(t.Context()); !errors.Is(err, context.Canceled) || !errors.Is(waited, context.Canceled) {
		t.Errorf("a cancelled flush gives %v, and its job %v", err, waited)
	}
}

package gemm

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/reduce"
)

// The CPU splits C into blocks, and computes each block as one task. A task goes through k in slices
// of at most blockDepth. For each slice, it packs its part of B into panels that stay in the L2 cache.
// It then copies a few rows of A at a time to a panel that stays in L1, and computes those rows of C
// tile by tile. The slices depend only on K, so results do not depend on the number of threads.
const (
	blockDepth = 256
	blockBytes = 512 << 10 // the most bytes of B that a task packs at once
)

// taskWork is the smallest number of multiply-adds worth handing to another thread.
const taskWork = 1 << 21

// A blockedProduct is one cache-blocked matrix product on the CPU.
type blockedProduct[T float] struct {
	Product
	tiling[T]
	host   *kernels.Host
	a, b   []T
	sa, sb strides
	upper  bool // C is symmetric, so the tiles below its diagonal are skipped
	step   box  // the size of a task's block; step.k is the depth of a slice
	spaces []workspace[T]
}

// A workspace is the scratch memory of one thread.
type workspace[T float] struct{ panelA, edge, packedB, scores []T }

// A blockTask is an m×n block, at row i and column j, of one matrix of C.
type blockTask struct{ batch, i, j, m, n int }

// evenStep returns the size of each part when n is split into the given number of parts, rounded up to
// a multiple of unit.
func evenStep(n, parts, unit int) int {
	return max(unit, kernels.RoundUp(kernels.CeilDiv(n, max(1, parts)), unit))
}

// newBlocked splits a product into tasks of at most about maxRows rows. overlap is for Bray-Curtis, which
// takes the lesser of two elements instead of their product.
func newBlocked[T float](h *kernels.Host, p Product, overlap bool, maxRows int) *blockedProduct[T] {
	x := &blockedProduct[T]{
		Product: p, tiling: chooseTiling[T](overlap, p.N), host: h, upper: overlap,
		a: kernels.As[T](h.In[0]), b: kernels.As[T](h.In[len(h.In)-1]),
	}
	x.sa, x.sb, _ = p.strides()
	x.step.k = evenStep(p.K, kernels.CeilDiv(p.K, blockDepth), 1)
	down := kernels.CeilDiv(p.M, maxRows)
	across := max(1, kernels.CeilDiv(p.N*max(x.step.k, blockDepth/2)*sizeOf[T](), blockBytes))
	// Split further until all threads have the same number of tasks, and keep the blocks nearly
	// square.
	threads := int(max(1, min(float64(h.Threads), p.work()/taskWork)))
	for tasks := p.Batch * down * across; tasks%threads != 0 && tasks < 8*threads; tasks = p.Batch * down * across {
		if p.M/down > p.N/across {
			down++
		} else {
			across++
		}
	}
	x.step.m, x.step.n = evenStep(p.M, down, x.rows()), evenStep(p.N, across, x.cols)
	x.step.batch = int(max(1, taskWork/max(1, p.work()/float64(max(1, p.Batch)))))
	x.spaces = make([]workspace[T], threads)
	return x
}

// each calls f with every task, in parallel.
func (x *blockedProduct[T]) each(f func(*workspace[T], blockTask)) error {
	down, across := kernels.CeilDiv(x.M, x.step.m), kernels.CeilDiv(x.N, x.step.n)
	h := *x.host
	h.Threads = len(x.spaces)
	return h.Parallel(kernels.CeilDiv(x.Batch, x.step.batch)*down*across, func(worker, n int) {
		w := &x.spaces[worker]
		t := blockTask{batch: n / (down * across) * x.step.batch, i: n / across % down * x.step.m, j: n % across * x.step.n}
		t.m, t.n = min(x.step.m, x.M-t.i), min(x.step.n, x.N-t.j)
		for end := min(x.Batch, t.batch+x.step.batch); t.batch < end; t.batch++ {
			f(w, t)
		}
	})
}

// compute writes a task's block to c, whose rows lie ldc apart.
func (x *blockedProduct[T]) compute(w *workspace[T], t blockTask, c []T, ldc int) {
	if x.fitsInPlace(&x.Product, t.m, t.n) {
		x.multiplyInPlace(&x.Product, x.a[x.sa.at(t.batch, t.i, 0):], x.b[x.sb.at(t.batch, 0, t.j):], c, t.m, t.n, ldc)
		return
	}
	if w.panelA == nil {
		panel, edge := maxTileRows*panelStride/sizeOf[T](), maxTileRows*maxTileBytes/sizeOf[T]()
		all := kernels.Scratch[T](x.host, panel+edge+x.step.k*x.step.n)
		w.panelA, w.edge, w.packedB = all[:panel], all[panel:][:edge], all[panel+edge:]
	}
	if x.K == 0 {
		for i := range t.m {
			clear(c[i*ldc:][:t.n])
		}
	}
	height, cols := x.rows(), x.cols
	for k := 0; k < x.K; k += x.step.k {
		if k > 0 && x.host.Ctx.Err() != nil {
			panic(kernels.Abort{Err: x.host.Ctx.Err()})
		}
		depth := min(x.step.k, x.K-k)
		packB(w.packedB, x.b[x.sb.at(t.batch, k, t.j):], x.sb, depth, t.n, cols)
		for i := 0; i < t.m; i += height {
			j := 0
			if x.upper {
				j = max(0, t.i+i-t.j) &^ (cols - 1)
			}
			if j >= t.n {
				break
			}
			rows := min(height, t.m-i)
			kind := len(x.byHeight) - 1
			if rows < height {
				kind = (rows - 1) / x.rowStep
			}
			tiles, padded := x.byHeight[kind], (kind+1)*x.rowStep
			packA(w.panelA, x.a[x.sa.at(t.batch, t.i+i, k):], x.sa, rows, padded, depth)
			next := &x.a[x.sa.at(t.batch, min(t.i+i+height, x.M-1), k)]
			if whole := (t.n - j) >> bits.TrailingZeros(uint(cols)); rows == padded && whole > 0 {
				tiles(&w.panelA[0], &w.packedB[j*depth], &c[i*ldc+j], ldc, depth, whole, k > 0, next, x.sa.row)
				j += whole * cols
			}
			for ; j < t.n; j += cols { // tiles that extend past the edge of C are computed in w.edge
				width := min(cols, t.n-j)
				if k > 0 {
					copyRows(w.edge, cols, c[i*ldc+j:], ldc, rows, width)
				}
				tiles(&w.panelA[0], &w.packedB[j*depth], &w.edge[0], cols, depth, 1, k > 0, next, 0)
				copyRows(c[i*ldc+j:], ldc, w.edge, cols, rows, width)
			}
		}
	}
}

func copyRows[T float](dst []T, ldDst int, src []T, ldSrc, rows, cols int) {
	for i := range rows {
		copy(dst[i*ldDst:], src[i*ldSrc:][:cols])
	}
}

// transposeRows is like copyRows, but row i of src becomes column i of dst. It copies four rows at a
// time, so that it writes four values to each cache line of dst that it touches.
func transposeRows[T float](dst []T, ldDst int, src []T, ldSrc, rows, cols int) {
	i := 0
	for ; i+4 <= rows; i += 4 {
		r0, r1, r2, r3 := src[i*ldSrc:][:cols], src[(i+1)*ldSrc:][:cols], src[(i+2)*ldSrc:][:cols], src[(i+3)*ldSrc:][:cols]
		for j, v := range r0 {
			out := dst[j*ldDst+i:][:4]
			out[0], out[1], out[2], out[3] = v, r1[j], r2[j], r3[j]
		}
	}
	for ; i < rows; i++ {
		for j, v := range src[i*ldSrc:][:cols] {
			dst[j*ldDst+i] = v
		}
	}
}

// packA copies a rows×depth block of a to panel, and adds rows of zeros until the panel has padded
// rows.
func packA[T float](panel, a []T, s strides, rows, padded, depth int) {
	stride := panelStride / sizeOf[T]()
	if s.col == 1 {
		copyRows(panel, stride, a, s.row, rows, depth)
	} else {
		transposeRows(panel, stride, a, s.col, depth, rows)
	}
	for i := rows; i < padded; i++ {
		clear(panel[i*stride:][:depth])
	}
}

// packB copies a depth×n block of b to panels of cols columns each, and pads the last panel with
// zeros.
func packB[T float](packed, b []T, s strides, depth, n, cols int) {
	j := 0
	if s.col == 1 && cols*sizeOf[T]()%64 == 0 {
		j = n / cols * cols
		packLines(packed, b, s.row, depth, j, cols)
	}
	for ; j < n; j += cols {
		panel, width := packed[j*depth:][:cols*depth], min(cols, n-j)
		if width < cols {
			clear(panel)
		}
		if s.col == 1 {
			copyRows(panel, cols, b[j:], s.row, depth, width)
		} else {
			transposeRows(panel, cols, b[j*s.col:], s.col, width, depth)
		}
	}
}

// packLines is a faster packB for full panels whose rows are a whole number of cache lines. It reads
// along a few rows of b at once, a pattern that the processor's prefetcher can follow.
func packLines[T float](packed, b []T, ldb, depth, n, cols int) {
	const band = 8
	width, stride := cols*sizeOf[T](), ldb*sizeOf[T]()
	for k := 0; k < depth; k += band {
		rows := min(band, depth-k)
		for j := 0; j < n; j += cols {
			to := unsafe.Pointer(&packed[j*depth+k*cols:][:rows*cols][0])
			from := unsafe.Pointer(&b[k*ldb+j:][:(rows-1)*ldb+cols][0])
			copyLines(to, from, rows, width, stride)
		}
	}
}

// copyLines copies rows of width bytes, which lie stride bytes apart, to contiguous memory. At 64 or
// 128 bytes a row, calling copy would cost more than the copying itself.
func copyLines(to, from unsafe.Pointer, rows, width, stride int) {
	type line = [4][16]byte
	for i := range rows {
		for x := 0; x < width; x += 64 {
			dst, src := (*line)(unsafe.Add(to, i*width+x)), (*line)(unsafe.Add(from, i*stride+x))
			dst[0] = src[0]
			dst[1] = src[1]
			dst[2] = src[2]
			dst[3] = src[3]
		}
	}
}

func multiplyFast[T float](h *kernels.Host, p Product) error {
	c := kernels.As[T](h.Out[0])
	if len(c) == 0 {
		return nil
	}
	if (p.M == 1 || p.N == 1) && p.K > 0 {
		return multiplyByVector[T](h, p)
	}
	if hasFewRows[T](p) {
		return vectorsByMatrix(h, c, kernels.As[T](h.In[0]), kernels.As[T](h.In[1]), p.M)
	}
	// A small product skips the planning of tasks, which takes as long as multiplying two 16×16
	// matrices.
	if t := chooseTiling[T](false, p.N); p.Batch == 1 && p.work() < taskWork && t.fitsInPlace(&p, p.M, p.N) {
		t.multiplyInPlace(&p, kernels.As[T](h.In[0]), kernels.As[T](h.In[1]), c, p.M, p.N, p.N)
		return nil
	}
	if p.Batch == 1 && p.M == p.N && p.TransA != p.TransB && p.K > 0 && &h.In[0][0] == &h.In[1][0] {
		return multiplyByTranspose[T](h, p)
	}
	x := newBlocked[T](h, p, false, 4096)
	return x.each(func(w *workspace[T], t blockTask) { x.compute(w, t, c[(t.batch*p.M+t.i)*p.N+t.j:], p.N) })
}

// multiplyByTranspose computes the product of a matrix with its own transpose. That is symmetric, so it
// computes the upper triangle and copies it to the lower.
func multiplyByTranspose[T float](h *kernels.Host, p Product) error {
	c, n := kernels.As[T](h.Out[0]), p.N
	x := newBlocked[T](h, p, false, max(96, n/h.Threads))
	x.upper = true
	err := x.each(func(w *workspace[T], t blockTask) {
		if t.i < t.j+t.n {
			x.compute(w, t, c[t.i*n+t.j:], n)
		}
	})
	if err != nil {
		return err
	}
	const band = 64 // rows per task; their transposed elements share cache lines
	return h.Parallel(kernels.CeilDiv(n, band), func(_, b int) {
		for j := b * band; j < n; j++ {
			for i := b * band; i < min(j, (b+1)*band); i++ {
				c[j*n+i] = c[i*n+j]
			}
		}
	})
}

// argmaxFast computes each block of the product in scratch memory, and merges the block's row maxima
// into the outputs. The result does not depend on the order of the blocks.
func argmaxFast[T float](h *kernels.Host, p Product) error {
	index, value := kernels.As[int32](h.Out[0]), kernels.As[T](h.Out[1])
	for r := range index {
		index[r], value[r] = reduce.Winner[T](nil, -1)
	}
	if len(index) == 0 || p.N == 0 {
		return nil
	}
	x := newBlocked[T](h, p, false, 512)
	locks := make([]sync.Mutex, 64)
	return x.each(func(w *workspace[T], t blockTask) {
		if w.scores == nil {
			w.scores = kernels.Scratch[T](h, x.step.m*x.step.n)
		}
		x.compute(w, t, w.scores, x.step.n)
		lock := &locks[(t.batch+t.i/x.step.m)%len(locks)]
		lock.Lock()
		defer lock.Unlock()
		for i := range t.m {
			row, r := w.scores[i*x.step.n:][:t.n], t.batch*p.M+t.i+i
			j := reduce.ArgmaxFast(row)
			if index[r] < 0 || reduce.Beats(row[j], value[r]) || !reduce.Beats(value[r], row[j]) && int32(t.j+j) < index[r] {
				index[r], value[r] = int32(t.j+j), row[j]
			}
		}
	})
}

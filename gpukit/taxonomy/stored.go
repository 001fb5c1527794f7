package taxonomy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/kernels"
	"github.com/gpukit-go/gpukit/kernels/gemm"
)

// A storedModel is an open file of modelCache. The file has the length of the header, the header as
// a gob, and the model's entries. The cache's key includes the build, so no other build reads it.
type storedModel struct {
	storedHeader
	// file stays open until it is garbage, so the model can be read even if the cache drops it.
	file      *os.File
	entriesAt int64
}

type storedHeader struct {
	Host        hostModel
	Fill        []float32
	ClassesWith []uint32
	Sequences   int
	Notes       []storedNote
}

const (
	lengthBytes = 8
	entryBytes  = 8
	// pieceEntries is the number of entries that move between the file and the device at once.
	pieceEntries = 1 << 16
)

// storeModel writes a trained model to the cache.
func storeModel(ctx context.Context, key string, m *model, sequences int, notes []storedNote) error {
	entry, err := modelCache.Entry(key)
	if err != nil {
		return err
	}
	fill, err := m.fill.Float32s(ctx)
	if err != nil {
		return err
	}
	var header bytes.Buffer
	if err := gob.NewEncoder(&header).Encode(storedHeader{m.hostModel, fill, m.classesWith, sequences, notes}); err != nil {
		return err
	}
	size := m.Starts[len(m.Starts)-1]
	if int64(header.Len())+int64(size)*entryBytes >= modelCache.MaxBytes {
		return fmt.Errorf("it is over the cache's limit of %d GiB", modelCache.MaxBytes>>30)
	}
	return entry.Store(func(path string) error {
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = f.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(header.Len())), header.Bytes()...))
		buffer := make([]uint32, 2*pieceEntries)
		for at := 0; at < size && err == nil; at += pieceEntries {
			part := buffer[:2*min(pieceEntries, size-at)]
			if err = m.entries.Read(ctx, 2*at, part); err == nil {
				_, err = f.Write(kernels.Bytes(part))
			}
		}
		return errors.Join(err, f.Close())
	})
}

// openStored opens the cached model with that key. It fails if the model is missing or damaged.
func openStored(key string) (*storedModel, error) {
	entry, err := modelCache.Entry(key)
	if err != nil {
		return nil, err
	}
	f, err := entry.Open()
	if err != nil {
		return nil, err
	}
	var length [lengthBytes]byte
	_, err = f.ReadAt(length[:], 0)
	headerBytes := int64(binary.LittleEndian.Uint64(length[:]))
	stored := &storedModel{file: f, entriesAt: lengthBytes + headerBytes}
	if err == nil {
		err = gob.NewDecoder(io.NewSectionReader(f, lengthBytes, headerBytes)).Decode(&stored.storedHeader)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return stored, nil
}

// A wordSet has 1 for each word that it contains, and 0 for the others.
type wordSet [wordCount]uint8

// wordsOf returns the words on both strands of the sequences.
func wordsOf(sequences []string) *wordSet {
	set := new(wordSet)
	var words []uint16
	for _, sequence := range sequences {
		words = pack(sequence).appendWords(words[:0])
		for i, opposite := range reverseComplement(words) {
			set[words[i]], set[opposite] = 1, 1
		}
	}
	return set
}

// keep moves the entries of the set's words to the front, and returns them.
func (set *wordSet) keep(entries []gemm.Entry) []gemm.Entry {
	n := 0
	for _, e := range entries {
		entries[n] = e
		n += int(set[e.Row]) // a branch here would often be mispredicted
	}
	return entries[:n]
}

// load puts the model on the session's device. If needed is not nil, it leaves out the entries of all
// other words. That changes no score of a query whose words are all in needed.
func (stored *storedModel) load(ctx context.Context, s *gpukit.Session, needed *wordSet) (_ *model, err error) {
	m := &model{hostModel: stored.Host}
	defer func() {
		if err != nil {
			m.release()
			err = fmt.Errorf("load the cached classifier: %w", err)
		}
	}()
	size := 0
	for w, classes := range stored.ClassesWith {
		if needed == nil || needed[w] == 1 {
			size += int(classes)
		}
	}
	if m.fill, err = s.Upload(ctx, stored.Fill); err != nil {
		return nil, err
	}
	if m.entries, err = s.Empty(ctx, gpukit.Uint32, max(size, 1), 2); err != nil {
		return nil, err
	}
	m.Starts, err = stored.copyEntries(ctx, m.entries, needed, s.Threads())
	return m, err
}

// copyEntries writes the entries of the needed words to a tensor, and returns where each block starts
// in it. Pieces of the file are read and filtered in parallel, and are written in their order.
func (stored *storedModel) copyEntries(ctx context.Context, to *gpukit.Tensor, needed *wordSet, threads int) ([]int, error) {
	from := stored.Host.Starts
	starts, written := make([]int, len(from)), 0
	buffers := sync.Pool{New: func() any { return new([pieceEntries]gemm.Entry) }}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	last := make(chan struct{})
	close(last)
	for block := 1; block < len(from) && running.Err() == nil; block++ {
		// An empty block gets one empty piece, which records its end.
		for at := from[block-1]; at < from[block] || at == from[block-1]; at += pieceEntries {
			previous, done := last, make(chan struct{})
			last = done
			group.Go(func() error {
				defer close(done)
				buffer := buffers.Get().(*[pieceEntries]gemm.Entry)
				defer buffers.Put(buffer)
				piece := buffer[:min(pieceEntries, from[block]-at)]
				_, err := stored.file.ReadAt(kernels.Bytes(piece), stored.entriesAt+int64(at)*entryBytes)
				if needed != nil {
					piece = needed.keep(piece)
				}
				<-previous
				if err == nil {
					err = to.Write(running, 2*written, kernels.As[uint32](kernels.Bytes(piece)))
				}
				written += len(piece)
				starts[block] = written
				return err
			})
		}
	}
	return starts, cmp.Or(group.Wait(), ctx.Err())
}

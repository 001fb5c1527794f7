// Package taxonomy assigns lineages to DNA sequences with the naive Bayes classifier of the
// Ribosomal Database Project, as DADA2's assignTaxonomy does. A word is an 8-mer, a class is a
// distinct lineage of the reference, and a query is a sequence to classify.
//
// [Train] puts the model on a session's device. Each call of [Classifier.Classify] then
// uploads only its queries and reads back only the winning classes. [Keep] gives the model a
// name, so that it outlives a notebook cell.
package taxonomy

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"github.com/gpukit-go/gpukit/gpukit"
	"github.com/gpukit-go/gpukit/internal/cellsource"
)

// A Classifier is a trained model on a device. It is safe for concurrent use.
type Classifier struct {
	session *gpukit.Session
	model   *model
}

var errNoSession = errors.New("train: the session is nil")

// Train builds the model of a reference on the session's device. The model takes 8 bytes for each
// distinct word of each class. The model of a file is kept in the user's cache, and is loaded from
// there the next time (see [ReadReference]).
func Train(ctx context.Context, s *gpukit.Session, reference *Reference) (*Classifier, error) {
	if s == nil {
		return nil, errNoSession
	}
	m, err := loadOrTrain(ctx, s, reference, nil)
	if err != nil {
		return nil, err
	}
	return &Classifier{s, m}, nil
}

// Classify is [Train] and one call of [Classifier.Classify]. Of a cached model it loads only the
// words that the sequences have, which takes less time and memory.
func (r *Reference) Classify(ctx context.Context, s *gpukit.Session, sequences []string, options Options) (*Result, error) {
	if s == nil {
		return nil, errNoSession
	}
	m, err := loadOrTrain(ctx, s, r, wordsOf(sequences))
	if err != nil {
		return nil, err
	}
	defer m.release()
	return (&Classifier{s, m}).Classify(ctx, sequences, options)
}

// Keep returns the session's classifier of that name. If there is none, it calls load and
// trains one. The model stays on the device, in a notebook also between cells, until [Forget]
// is called or the session ends. It is stored as the named tensors name, name/entries and
// name/fill.
func Keep(ctx context.Context, s *gpukit.Session, name string, load func() (*Reference, error)) (*Classifier, error) {
	if s == nil {
		return nil, errNoSession
	}
	m, err := openKept(ctx, s, name, load)
	if errors.Is(err, errIncomplete) {
		if err = Forget(ctx, s, name); err == nil {
			m, err = openKept(ctx, s, name, load)
		}
	}
	if err != nil {
		return nil, err
	}
	return &Classifier{s, m}, nil
}

// Forget removes the names that [Keep] made. The model is freed when its last Classifier is
// released.
func Forget(ctx context.Context, s *gpukit.Session, name string) error {
	return errors.Join(s.Forget(ctx, name), s.Forget(ctx, name+entriesSuffix), s.Forget(ctx, name+fillSuffix))
}

const (
	entriesSuffix = "/entries"
	fillSuffix    = "/fill"
	// keptMagic is the first bytes of the tensor that holds an encoded hostModel. It includes the
	// version of the encoding.
	keptMagic = "gpukit taxonomy 1\n"
)

var errIncomplete = errors.New("part of the model has been forgotten or lost")

// openKept returns new handles to the model that the session keeps under name. If there is none, it
// calls load and trains the model.
func openKept(ctx context.Context, s *gpukit.Session, name string, load func() (*Reference, error)) (*model, error) {
	judgedByLoad, loader := cellsource.WithLoader(ctx, load)
	head, err := s.Keep(judgedByLoad, name, func() (*gpukit.Tensor, error) {
		if load == nil {
			return nil, errors.New("no classifier has that name, and load is nil")
		}
		reference, err := load()
		if loader.Stop(); err != nil { // training reads only its own cache
			return nil, err
		}
		return trainNamed(ctx, s, name, reference)
	})
	if err != nil {
		return nil, err
	}
	defer head.Release()
	var encoded []byte
	if head.DType() == gpukit.Uint8 {
		if encoded, err = head.Uint8s(ctx); err != nil {
			return nil, err
		}
	}
	m := &model{}
	encoded, ok := bytes.CutPrefix(encoded, []byte(keptMagic))
	if !ok || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&m.hostModel) != nil {
		return nil, fmt.Errorf("keep %q: that name holds %v, not a classifier", name, head)
	}
	if m.entries, err = s.Kept(ctx, name+entriesSuffix); err == nil {
		m.fill, err = s.Kept(ctx, name+fillSuffix)
	}
	if errors.Is(err, gpukit.ErrDeviceLost) || err == nil && (m.entries == nil || m.fill == nil) {
		err = errIncomplete
	}
	if err != nil {
		m.release()
		return nil, err
	}
	return m, nil
}

// trainNamed trains a model, gives its tensors their names, and returns a tensor with its
// encoded hostModel.
func trainNamed(ctx context.Context, s *gpukit.Session, name string, reference *Reference) (*gpukit.Tensor, error) {
	m, err := loadOrTrain(ctx, s, reference, nil)
	if err != nil {
		return nil, err
	}
	defer m.release()
	for suffix, t := range map[string]*gpukit.Tensor{entriesSuffix: m.entries, fillSuffix: m.fill} {
		if err := s.Forget(ctx, name+suffix); err != nil {
			return nil, err
		}
		if _, err := s.Keep(ctx, name+suffix, func() (*gpukit.Tensor, error) { return t, nil }); err != nil {
			return nil, err
		}
	}
	encoded := bytes.NewBufferString(keptMagic)
	if err := gob.NewEncoder(encoded).Encode(m.hostModel); err != nil {
		return nil, err
	}
	return s.Upload(ctx, encoded.Bytes())
}

// Ranks returns the names of the reference's ranks: Kingdom, Phylum and so on.
func (c *Classifier) Ranks() []string { return slices.Clone(c.model.Ranks) }

// Classes returns the number of distinct lineages.
func (c *Classifier) Classes() int { return len(c.model.Lineages) }

// Release frees the model, unless [Keep] has named it. It is safe to call twice, or on a nil
// Classifier.
func (c *Classifier) Release() {
	if c != nil {
		c.model.release()
	}
}

package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// A File is one of several outputs that belong together.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// WriteAll writes files into dir. It replaces nothing until all are complete,
// so a full disk or an interruption leaves an earlier set as it was.
func WriteAll(ctx context.Context, dir string, files ...File) error {
	staging, err := stage(dir)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	var g errgroup.Group // most of the time goes to waiting for the disk
	for _, f := range files {
		g.Go(func() error {
			path := filepath.Join(dir, f.Name)
			if info, err := os.Lstat(path); err == nil && info.IsDir() { // which would stop the renaming halfway
				return fmt.Errorf("write %s: a folder has that name", path)
			}
			if err := write(filepath.Join(staging, f.Name), f.Write); err != nil {
				return fmt.Errorf("write %s: %w", path, err)
			}
			return ctx.Err()
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	for _, f := range files {
		if err := os.Rename(filepath.Join(staging, f.Name), filepath.Join(dir, f.Name)); err != nil {
			return err
		}
	}
	return nil
}

// Probe makes dir if need be, and finds out before any long work whether it
// can be written to.
func Probe(dir string) error {
	staging, err := stage(dir)
	if err != nil {
		return err
	}
	return os.Remove(staging)
}

// stage makes a hidden folder in dir.
func stage(dir string) (staging string, err error) {
	if err = os.MkdirAll(filepath.Clean(dir), 0o777); err == nil {
		staging, err = os.MkdirTemp(filepath.Clean(dir), ".*.partial")
	}
	if pe := (*fs.PathError)(nil); errors.As(err, &pe) {
		err = fmt.Errorf("cannot write to the folder %s: %w", dir, pe.Err)
	}
	return staging, err
}

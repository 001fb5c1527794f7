// Package usercache keeps files that are slow to make in the user's cache folder. The folder is
// private and bounded in size, and each file has a checksum.
//
// Files are renamed into place, so processes need no lock. If two store the same entry at once, the
// worst outcome is a checksum that does not match, and the entry is then made again.
package usercache

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/gpukit-go/gpukit/internal/cellsource"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
)

// Variable is the environment variable that names one folder for all caches.
const Variable = "GPUKIT_CACHE"

// A Cache holds one kind of file. Caches with different extensions can share a folder.
type Cache struct {
	Name      string // of its folder, under gpukit in the user's cache folder
	Extension string // of its files, with the dot
	MaxBytes  int64  // above this size, the files that were used longest ago are removed
}

// Folder returns the cache's folder. A test binary gets a temporary folder, so that tests leave the
// user's cache alone.
func (c Cache) Folder() (string, error) {
	if folder := os.Getenv(Variable); folder != "" {
		return filepath.Abs(folder)
	}
	if testing.Testing() {
		return filepath.Join(os.TempDir(), fmt.Sprint("gpukit-test-cache-", os.Getuid())), nil
	}
	folder, err := os.UserCacheDir()
	return filepath.Join(folder, "gpukit", c.Name), err
}

// An Entry is the place of one file in a cache. The file may not exist yet.
type Entry struct {
	Path  string
	cache Cache
}

// Entry returns the entry for a key, which must state everything that the file depends on. It makes
// the cache's folder, and fails if other users can write to it.
func (c Cache) Entry(key string) (Entry, error) {
	folder, err := c.Folder()
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err == nil {
		err = checkPrivate(folder)
	}
	path := filepath.Join(folder, fmt.Sprintf("%x%s", sha256.Sum256([]byte(key)), c.Extension))
	cellsource.NoteCacheEntry(path)
	return Entry{path, c}, err
}

func (e Entry) checksumPath() string { return e.Path + ".sum" }

// checksum returns the size and CRC-32C of a file, as a line of text. The folder is private, so the
// checksum has only to find damage, and a CRC does that several times as fast as a cryptographic hash.
func checksum(f io.Reader) ([]byte, error) {
	crc := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(crc, f)
	return fmt.Appendf(nil, "%d %08x\n", size, crc.Sum32()), err
}

// Open opens the entry's file for ReadAt, and marks it as used. It fails if the file is missing or
// does not match its checksum.
func (e Entry) Open() (*os.File, error) {
	want, err := os.ReadFile(e.checksumPath())
	if err != nil {
		return nil, err
	}
	f, err := os.Open(e.Path)
	if err != nil {
		return nil, err
	}
	if got, err := checksum(f); err != nil || !bytes.Equal(got, want) {
		return nil, errors.Join(fmt.Errorf("%s is damaged", e.Path), err, f.Close())
	}
	for _, path := range []string{e.Path, e.checksumPath()} {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // fails harmlessly if the cache is read-only
	}
	return f, nil
}

// partialFile creates an empty file in the cache, under a name that no other process uses.
func (e Entry) partialFile() (string, error) {
	f, err := os.CreateTemp(filepath.Dir(e.Path), filepath.Base(e.Path)+".*.partial")
	if err != nil {
		return "", err
	}
	return f.Name(), f.Close()
}

// CheckWritable returns an error if no file can be made in the cache's folder.
func (e Entry) CheckWritable() error {
	partial, err := e.partialFile()
	if err != nil {
		return err
	}
	return os.Remove(partial)
}

// Store calls write with the path of an empty file that no other process uses. If write succeeds,
// that file becomes the entry's file.
func (e Entry) Store(write func(path string) error) error {
	partial, err := e.partialFile()
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial) }() // after success, the file is already gone
	if err := write(partial); err != nil {
		return err
	}
	f, err := os.Open(partial)
	if err != nil {
		return err
	}
	sum, err := checksum(f)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := errors.Join(os.Rename(partial, e.Path), atomicfile.WriteBytes(e.checksumPath(), sum)); err != nil {
		return err
	}
	_ = e.cache.trim(filepath.Dir(e.Path), e.cache.MaxBytes) // the new file is stored all the same
	return nil
}

// Clear removes the cache's files, and nothing else that is in its folder.
func (c Cache) Clear() error {
	folder, noFolder := c.Folder()
	if noFolder != nil {
		return nil
	}
	return c.trim(folder, -1)
}

// trim removes the files that were used longest ago, until the rest take at most room bytes. It counts
// those left by a killed process, and leaves alone any file that this cache did not write.
func (c Cache) trim(folder string, room int64) (err error) {
	own := regexp.MustCompile(`^\.?[0-9a-f]{64}` + regexp.QuoteMeta(c.Extension) + `(\.sum|\..*\.partial)?$`)
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && own.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			// Another process may have removed the file.
			if failure := os.Remove(filepath.Join(folder, file.Name())); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

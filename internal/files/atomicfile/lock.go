package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// lockName is the file in a folder that its writer locks. The system drops the
// lock with the process, so one that a killed run leaves behind is harmless.
const lockName = ".gpukit.lock"

// ErrLocked is the error of a folder that another run is writing to.
var ErrLocked = errors.New("another run is writing to the folder")

// held lists the lock files of this process, by their absolute paths.
var held sync.Map

// Lock makes dir if need be, and keeps other runs from writing to it until unlock
// is called. That removes dir again if it was made here and is still empty. On a
// file system without locks, nothing is kept out.
func Lock(dir string) (unlock func(), err error) {
	path := lockPath(dir)
	made := missingFolders(dir)
	f, err := acquire(path)
	if errors.Is(err, ErrLocked) {
		return nil, fmt.Errorf("%w %s%s; wait for it to end, or choose another folder", err, dir, holder(path))
	} else if err != nil {
		return nil, unwritable(dir, err)
	}
	host, _ := os.Hostname()
	if f.Truncate(0) == nil {
		_, _ = fmt.Fprintf(f, "process %d on %s\n", os.Getpid(), host)
	}
	held.Store(path, true)
	return sync.OnceFunc(func() {
		held.Delete(path)
		release(f)
		for _, folder := range made {
			_ = os.Remove(folder) // which fails unless it is empty
		}
	}), nil
}

func lockPath(dir string) string {
	path := filepath.Join(dir, lockName)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// missingFolders lists dir and its parents, as far as they do not exist.
func missingFolders(dir string) (folders []string) {
	for dir = filepath.Clean(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		folders = append(folders, dir)
	}
	return folders
}

func acquire(path string) (*os.File, error) {
	for {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|noFollow, 0o666)
		if err != nil {
			return nil, err
		}
		if isTaken(f) {
			_ = f.Close()
			return nil, ErrLocked
		}
		// The last holder may have removed the file since it was opened here.
		now, err := os.Stat(path)
		if err == nil && isOpenAs(now, f) {
			return f, nil
		}
		_ = f.Close()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func holder(path string) string {
	text, _ := os.ReadFile(path)
	if who := strings.TrimSpace(string(text)); who != "" {
		return fmt.Sprintf(" (%.100s)", who)
	}
	return ""
}

// lockBriefly is Lock for the time of one WriteAll. It waits a little for another
// such writer, and needs no lock if a run of this process has it.
func lockBriefly(ctx context.Context, dir string) (unlock func(), err error) {
	const patience, pause = 5 * time.Second, 20 * time.Millisecond
	if _, ours := held.Load(lockPath(dir)); ours {
		return func() {}, nil
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		unlock, err = Lock(dir)
		if !errors.Is(err, ErrLocked) || ctx.Err() != nil || time.Now().After(deadline) {
			return unlock, err
		}
	}
}

// clearStaging removes the unfinished sets that killed runs have left in a locked folder.
func clearStaging(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() }) {
		if left, _ := filepath.Match(stagingName, e.Name()); left {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}

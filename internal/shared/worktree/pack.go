package worktree

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
)

// A pack is a git pack with its index. Both files are open but unlinked, so no agent can find and change them.
type pack struct{ objects, index *os.File }

// makePack packs the objects that tree has and except lacks. The files are unlinked when the git directory is removed.
func (g gitDir) makePack(ctx context.Context, tree, except string) (*pack, error) {
	prefix := filepath.Join(g.path, "new")
	id, err := g.OutputWithInput(ctx, tree+"\n^"+except+"\n", "pack-objects", "--revs", "--window=0", "-q", prefix)
	if err != nil {
		return nil, err
	}
	objects, objectsErr := os.Open(prefix + "-" + id + ".pack")
	index, indexErr := os.Open(prefix + "-" + id + ".idx")
	p := &pack{objects: objects, index: index}
	if err := errors.Join(objectsErr, indexErr); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pack) close() {
	p.objects.Close()
	p.index.Close()
}

func readFromStart(f *os.File) io.Reader { return io.NewSectionReader(f, 0, math.MaxInt64) }

// load adds to g the objects that only the snapshots have.
func (g gitDir) load(snapshots ...*Snapshot) error {
	for _, s := range snapshots {
		if s.pack == nil {
			continue
		}
		name := filepath.Join(g.path, "objects/pack/pack-"+s.Tree)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := copyTo(name+".pack", s.pack.objects); err != nil {
			return err
		}
		if err := copyTo(name+".idx", s.pack.index); err != nil {
			return err
		}
	}
	return nil
}

func copyTo(name string, source *os.File) error {
	target, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, readFromStart(source))
	return errors.Join(err, target.Close())
}

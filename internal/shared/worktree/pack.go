package worktree

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
)

// A pack is a set of git objects with its index, in files that have no names.
type pack struct{ objects, index *os.File }

// makePack packs what one tree has and another lacks. The files lose their names with the git directory.
func (g gitDir) makePack(ctx context.Context, tree, except string) (*pack, error) {
	prefix := filepath.Join(g.path, "new")
	id, err := g.Feed(ctx, tree+"\n^"+except+"\n", "pack-objects", "--revs", "--window=0", "-q", prefix)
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

func whole(f *os.File) io.Reader { return io.NewSectionReader(f, 0, math.MaxInt64) }

// load adds the objects that only s has.
func (g gitDir) load(s *Snapshot) error {
	if s.pack == nil {
		return nil
	}
	name := filepath.Join(g.path, "objects/pack/pack-"+s.Tree)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return errors.Join(copyTo(name+".pack", s.pack.objects), copyTo(name+".idx", s.pack.index))
}

func copyTo(name string, source *os.File) error {
	target, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, whole(source))
	return errors.Join(err, target.Close())
}

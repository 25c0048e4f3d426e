package checkout

import (
	"context"
	"io"

	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/worktree"
)

// history fills the box's store of commits from the host.
type history struct {
	host  *link.Client
	store *worktree.History
}

// clone replaces the store with all that commit reaches.
func (h history) clone(ctx context.Context, commit string) error {
	return link.Clone.Do(h.host, func(pack io.Reader) error { return h.store.Replace(ctx, commit, pack) })
}

// fetch gets commit, which must be the one that the host has named last.
func (h history) fetch(ctx context.Context, commit string) error {
	switch {
	case !h.store.IsIntact():
		h.host.Emit(event.Noticef(event.Warning, "The box's copy of the history was changed, and is fetched again"))
		return h.clone(ctx, commit)
	case commit == h.store.Tip():
		return nil
	default:
		return link.Fetch.Do(h.host, func(pack io.Reader) error { return h.store.Extend(ctx, commit, pack) })
	}
}

package sanity

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// newID is the id of a document that Push creates. It is fixed, so that a repeated creation cannot make a second one.
const newID = "ralph-project"

// Pull returns the document as a plain plan file, without unsent results.
func (s *Store) Pull(ctx context.Context) ([]byte, error) {
	base, err := s.base(document{})
	if err != nil {
		return nil, err
	}
	remote, err := s.find(ctx, base.ID)
	if err != nil {
		return nil, err
	}
	if !remote.exists() {
		return nil, s.missing()
	}
	return remote.file(), nil
}

// Push replaces the document with a plan in the shell kit's JSON format. It overwrites a document that has features
// only if replace is set.
func (s *Store) Push(ctx context.Context, plan []byte, replace bool) error {
	local, err := parse(plan)
	if err == nil {
		local, err = parse(local.file()) // This drops the fields that start with an underscore.
	}
	if err != nil {
		return problem.Usage("the plan %v", err).WithFix("run `ralph-box plan check`")
	}
	base, err := s.base(document{})
	if err != nil {
		return err
	}
	id := base.ID
	for round := range maxRounds {
		var remote document
		if remote, err = s.find(ctx, id); err != nil {
			return err
		}
		if round > 0 && bytes.Equal(remote.file(), local.file()) {
			return nil // The conflict was with our own write, whose answer was lost.
		}
		if !replace {
			if len(remote.features) > 0 {
				count := text.Count(len(remote.features), "feature")
				return problem.Usage("%s already has a plan of %s", s.Name(), count).
					WithFix("overwrite it with `ralph-box plan push --force`, " +
						"or name a new document with SANITY_DOCUMENT_ID")
			}
			local.takeMembers(remote)
		}
		local.takeKeys(remote)
		id = cmp.Or(remote.id, s.settings.Document, id, newID)
		_, err = s.mutate(ctx, overwrite(id, remote, local)...)
		if !errors.Is(err, errConflict) {
			break
		}
	}
	return err
}

// overwrite returns the transaction that replaces remote with local, unless remote has changed since it was read.
func overwrite(id string, remote, local document) []mutation {
	whole := maps.Clone(local.members)
	whole["_id"] = quoted(id)
	whole["_type"] = quoted(projectType)
	whole["features"] = listOf(local.features)
	if !remote.exists() {
		return []mutation{{Create: whole}}
	}
	// Only a patch can name a revision, and it guards the whole transaction.
	return []mutation{{Patch: patch{ID: id, Rev: remote.rev, Unset: []string{"features"}}}, {Replace: whole}}
}

// takeMembers adds the members that only remote has, such as a title from the Studio.
func (d *document) takeMembers(remote document) {
	for name, value := range remote.members {
		if d.members[name] == nil && !strings.HasPrefix(name, "_") {
			d.members[name] = value
		}
	}
}

// takeKeys gives every feature a key. A feature that remote has too gets the key that it has there, so that the
// results of a run in progress still find it.
func (d *document) takeKeys(remote document) {
	keys := map[string][]string{} // by identity
	taken := map[string]bool{"": true}
	for _, f := range remote.features {
		if key := f.key(); !taken[key] {
			keys[f.identity()] = append(keys[f.identity()], key)
			taken[key] = true
		}
	}
	for _, f := range d.features {
		delete(f, "_key")
		if left := keys[f.identity()]; len(left) > 0 {
			f.setKey(left[0])
			keys[f.identity()] = left[1:]
		}
	}
	d.addMissingKeys()
}

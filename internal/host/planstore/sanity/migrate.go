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

// newID is fixed, so that a repeated creation cannot make a second document.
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

// Push makes a plan in the kit's shape the document. It takes replace to
// overwrite one that has features.
func (s *Store) Push(ctx context.Context, plan []byte, replace bool) error {
	local, err := parse(plan)
	if err == nil {
		local, err = parse(local.file()) // without underscore fields
	}
	if err != nil {
		return problem.Usage("the plan %v", err).WithFix("run `ralph-box plan check`")
	}
	base, err := s.base(document{})
	if err != nil {
		return err
	}
	id := base.ID
	for round := range rounds {
		var remote document
		if remote, err = s.find(ctx, id); err != nil {
			return err
		}
		if round > 0 && bytes.Equal(remote.file(), local.file()) {
			return nil // the conflict was with our own write, whose answer was lost
		}
		if !replace {
			if len(remote.features) > 0 {
				return problem.Usage("%s already has a plan of %s", s.Name(), text.Count(len(remote.features), "feature")).
					WithFix("overwrite it with `ralph-box plan push --force`, or name a new document with SANITY_DOCUMENT_ID")
			}
			for name, value := range remote.members { // such as a title from the Studio
				if local.members[name] == nil && !strings.HasPrefix(name, "_") {
					local.members[name] = value
				}
			}
		}
		local.takeKeys(remote)
		id = cmp.Or(remote.id, s.settings.Document, id, newID)
		if _, err = s.mutate(ctx, overwrite(id, remote, local)...); !errors.Is(err, errConflict) {
			break
		}
	}
	return err
}

func overwrite(id string, remote, local document) []mutation {
	whole := maps.Clone(local.members)
	whole["_id"], whole["_type"], whole["features"] = quoted(id), quoted(projectType), listOf(local.features)
	if !remote.exists() {
		return []mutation{{Create: whole}}
	}
	// Only a patch can name a revision, and it guards the whole transaction.
	return []mutation{{Patch: patch{ID: id, Rev: remote.rev, Unset: []string{"features"}}}, {Replace: whole}}
}

// takeKeys keys every feature, as remote does where it has the same one, so
// that the results of a run in progress still find it.
func (d *document) takeKeys(remote document) {
	keys, taken := map[string][]string{}, map[string]bool{"": true}
	for _, f := range remote.features {
		if key := f.key(); !taken[key] {
			keys[f.identity()], taken[key] = append(keys[f.identity()], key), true
		}
	}
	for _, f := range d.features {
		delete(f, "_key")
		if left := keys[f.identity()]; len(left) > 0 {
			f["_key"], f["_type"], keys[f.identity()] = quoted(left[0]), quoted(featureType), left[1:]
		}
	}
	d.giveKeys()
}

package sanity

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// syncTimeout is short because a run waits for it, and loses nothing by going on.
const syncTimeout = 5 * time.Second

// Sync sends the mirror's new results and features, and returns the mirror as it is to be, with the edits that were
// made in Sanity. The caller writes that, and then calls commit. After an error, the caller keeps the mirror as it is.
// mirror is nil the first time.
func (s *Store) Sync(ctx context.Context, mirror []byte) (merged []byte, commit func() error, err error) {
	local, base, err := s.load(mirror)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	var remote document
	for range maxRounds {
		remote, err = s.exchange(ctx, local, &base)
		if !errors.Is(err, errConflict) {
			break
		}
	}
	if err != nil {
		return nil, nil, err
	}
	next := versionOf(remote)
	versions := []version{next}
	if base.Rev != "" && (base.ID != next.ID || base.Rev != next.Rev) {
		versions = []version{base, next} // Until commit, the mirror may be made from either.
	}
	if err := s.save(versions...); err != nil {
		return nil, nil, err
	}
	commit = func() error { return s.save(next) }
	return remote.file("_id", "_rev", "_key"), commit, nil
}

// Unsent counts the features with results that Sanity is not known to have.
// It is 0 where the files cannot be read, which Sync reports.
func (s *Store) Unsent(mirror []byte) int {
	local, base, err := s.load(mirror)
	if err != nil {
		return 0
	}
	return base.unsent(local)
}

// load parses a mirror, and finds the version that it was made from.
func (s *Store) load(mirror []byte) (local document, base version, err error) {
	if len(mirror) > 0 {
		if local, err = parse(mirror); err != nil {
			return local, base, problem.Usage("%s %v", s.Mirror(), err).
				WithFix("mend it, or delete it to start from the plan in Sanity and drop the unsent results")
		}
	}
	base, err = s.base(local)
	local.addMissingKeys()
	return local, base, err
}

// exchange reads the document, and patches it if it lacks something.
func (s *Store) exchange(ctx context.Context, local document, base *version) (document, error) {
	remote, err := s.find(ctx, base.ID)
	switch {
	case err != nil:
		return remote, err
	case !remote.exists():
		return remote, s.missing()
	}
	found := versionOf(remote).Seen
	if _, keyless := found[""]; keyless || len(found) < len(remote.features) {
		return remote, problem.Usage("some features in %s have no _key of their own", s.Name()).
			WithFix("let the Studio add the keys, or run `ralph-box plan pull` and then `ralph-box plan push --force`")
	}
	if base.ID != "" && base.ID != remote.id {
		// The document is another one now, in which the same key may mean another feature.
		if n := base.unsent(local); n > 0 {
			const cause = "the document %s is gone from %s, with the results of %s unsent"
			return remote, problem.Usage(cause, base.ID, s.Name(), text.Count(n, "feature")).
				WithFix("publish it again, or delete %s to drop them and use the first document", s.Mirror())
		}
		return remote, nil
	}

	base.confirmSent(found)
	change := difference(local, remote, base)
	if len(base.Sent) == 0 {
		return remote, nil
	}
	if err := s.save(*base); err != nil {
		return remote, err
	}
	if remote, err = s.mutate(ctx, mutation{Patch: change}); err != nil {
		return remote, err
	}
	// A path that matches nothing is no error to Sanity, so the result is checked.
	found = versionOf(remote).Seen
	for key, sent := range base.Sent {
		if now, there := found[key]; !there || !arrived(base.Seen[key], sent, now) {
			const cause = "%s accepted a change to the feature with _key %q, but does not show it"
			return remote, problem.Failure(cause, s.Name(), key).
				WithFix("check that feature in the Studio; the change is kept, and will be sent again")
		}
	}
	base.confirmSent(found)
	return remote, nil
}

// difference returns the patch that gives remote what has changed in local
// since base, and notes those features in base as sent.
func difference(local, remote document, base *version) patch {
	change := patch{ID: remote.id, Rev: remote.rev, Set: object{}}
	found := versionOf(remote).Seen
	var added []object
	for _, f := range local.features {
		key, mine := f.key(), resultsOf(f)
		seen, known := base.Seen[key]
		theirs, there := found[key]
		if !there {
			if !known && local.appended[key] { // Any other feature was deleted by the user.
				added = append(added, f)
				base.Sent[key] = mine
			}
			continue
		}
		if !known {
			seen = resultsOf(nil)
			base.Seen[key] = seen
		}
		if change.setResults(key, seen, mine, theirs) {
			base.Sent[key] = mine
		}
	}
	switch {
	case len(added) > 0 && len(remote.features) == 0: // There may be no list to insert into.
		change.Set["features"] = listOf(added)
	case len(added) > 0:
		change.Insert = insertion{After: "features[-1]", Items: added}
	}
	return change
}

// setResults adds to the patch each result of a feature that has changed from seen to mine, unless theirs has it
// already. It reports whether there was any.
func (p *patch) setResults(key string, seen, mine, theirs results) (changed bool) {
	passesChanged := mine[passesField] != seen[passesField]
	passes := mine[passesField] == "true"
	for i, name := range resultFields {
		// A status word from the Studio gives way to a new result that it contradicts.
		isStatus := name == "status" || name == "state"
		if isStatus && passesChanged && plan.IsDoneStatus(theirs[i]) != passes {
			seen[i] = theirs[i]
		}
		path := fmt.Sprintf("features[_key==%s].%s", quoted(key), name)
		switch mine[i] {
		case seen[i], theirs[i]:
			continue
		case null, "":
			p.Unset = append(p.Unset, path)
		default:
			p.Set[path] = []byte(mine[i])
		}
		changed = true
	}
	return changed
}

// arrived reports whether now has each change from seen to sent.
func arrived(seen, sent, now results) bool {
	for i := range sent {
		if sent[i] != seen[i] && sent[i] != now[i] {
			return false
		}
	}
	return true
}

package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// A sprint is BMAD's sprint-status.yaml, which has a status word for each story. The stories' text is in other files.
type sprint struct {
	tree
	stories       []*node // one for each feature
	storyLocation string
}

var (
	sprintStatusKey = lazy.Regexp(`(?i)(?:^|[\r\n])["']?development_status["']? *:`)
	// sprintLooseValue captures the key and the value of a line at the top that BMAD's agents write with no care for
	// YAML, as in "story_location: {project-root}/stories".
	sprintLooseValue = lazy.Regexp(`(?i)(?:^|[\r\n])(story_location|project|last_updated|generated): +` +
		`(\{[^\r\n]*|[^"'#\r\n][^#\r\n]*: [^\r\n]*)`)
	// notAStory matches the key of an epic or of its retrospective, and not "1-2-run-a-retrospective".
	notAStory = lazy.Regexp(`(?i)^epic[-_]|^(([a-z]+[-_])?\d+[a-z]?[-_])?retrospective$`)
	// storyKey captures the number and the slug of a story.
	storyKey = lazy.Regexp(`^((?:[A-Za-z]+-)?\d+[A-Za-z]?[-.]\d+[A-Za-z]?(?:\.\d+)?)-(.+)$`)
	// storyNote captures a comment such as "# BLOCKED: no key". BMAD has no status word for that.
	storyNote = lazy.Regexp(` +# (BLOCKED|SKIPPED)(?:: (.*))?$`)

	// storyOrder has the status words in the order in which BMAD takes up their stories.
	storyOrder = indexWords(map[float64]string{1: "inprogress contexted", 2: "review", 3: "readyfordev drafted"})
)

func readSprint(p *Plan, d document) (file, error) {
	p.format = BMAD
	s := &sprint{}
	masked := []byte(withoutFence(d.source))
	for _, m := range sprintLooseValue().FindAllStringSubmatchIndex(d.source, -1) {
		if strings.EqualFold(d.source[m[2]:m[3]], "story_location") {
			s.storyLocation = strings.TrimSpace(d.source[m[4]:m[5]])
		}
		copy(masked[m[4]:], strings.Repeat(" ", m[5]-m[4]))
	}
	root, err := parseYAML(string(masked))
	if err != nil {
		return nil, err
	}
	s.tree = tree{document: d, format: YAML, root: root}
	s.storyLocation = cmp.Or(s.storyLocation, root.member("storylocation").textOrEmpty())

	for _, story := range root.member("developmentstatus").items() {
		if !story.isScalar() || story.key == "" || story.isInherited {
			return nil, problem.Usage("%s: a story of BMAD's has only a status word",
				describePosition(d.source, story.startOfEntry())).
				WithFix(`write it as in "1-2-log-in: backlog"`)
		}
		if notAStory.MatchString(story.key) {
			continue
		}
		if stateOf(story.text) == stateUnknown && normalize(story.text) != "optional" {
			p.warnf("the status %q is not known, and counts as open", story.text)
		}
		s.stories = append(s.stories, story)
		p.precedence = append(p.precedence, cmp.Or(storyOrder[normalize(story.text)].meaning, 4))
		if err := p.appendFeature(s.feature(story)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *sprint) feature(story *node) Feature {
	f := Feature{ID: story.key, Alone: true} // each story is written to follow the last
	slug := story.key
	if match := storyKey.FindStringSubmatch(story.key); match != nil {
		f.ID, slug = match[1], match[2]
	}
	f.Description = matchCase("Aa", oneLine(strings.ReplaceAll(slug, "-", " ")))
	word, reason, _ := s.note(story)
	status := stateOf(story.text)
	f.Done = status == stateDone
	f.Skipped = status == stateSkipped || word == "SKIPPED"
	if status == stateBlocked || word == "BLOCKED" {
		f.BlockedReason = cmp.Or(reason, noReason)
	}
	return f
}

// note returns the comment that blocks or skips a story. If there is none, at is empty and at the end of its line.
func (s *sprint) note(story *node) (word, reason string, at span) {
	end := lineEnd(s.source, story.end)
	rest := s.source[story.end:end]
	m := storyNote.FindStringSubmatchIndex(rest)
	if m == nil {
		return "", "", span{end, end}
	}
	if m[4] >= 0 {
		reason = plainText(rest[m[4]:m[5]])
	}
	return rest[m[2]:m[3]], reason, span{story.end + m[0], end}
}

func (s *sprint) edit(index int, c stateChange) ([]byte, error) {
	story := s.stories[index]
	e := s.writer().begin(task{node: s.root})
	status := stateOf(story.text)
	word, _, note := s.note(story)
	setStatus := func(to string) { e.set(story, s.formatString(matchCase(story.text, to), story)) }
	setNote := func(to string) { e.splices = append(e.splices, splice{note, to}) }
	switch {
	case c.action == markDone && status != stateDone:
		setStatus("done")
		setNote("")
	case c.action == block:
		setNote(" # BLOCKED: " + escape(c.reason, "\u0085\u2028\u2029\ufeff"))
	case c.action == skip:
		setNote(" # SKIPPED")
	case c.action == reopen && (status == stateDone || status == stateSkipped),
		c.action == unblock && status == stateBlocked:
		setStatus("ready-for-dev")
		setNote("")
	case c.action == reopen && word == "SKIPPED", c.action == unblock && word == "BLOCKED":
		setNote("")
	default:
		return s.with(nil), nil
	}
	e.setTime(s.root.member("lastupdated"), time.Now())
	return s.with(e.finish()), e.err
}

func (*sprint) add([]Feature) ([]byte, error) {
	return nil, problem.Usage("a sprint of BMAD's gets its stories from the epics").
		WithFix("add the story there, and run BMAD's sprint planning again")
}

// context has the story's file. A story that has none yet has only its part of the epics.
func (s *sprint) context(index int, at Place) (found Context) {
	story := s.stories[index]
	location := path.Clean(strings.TrimPrefix(s.storyLocation, "{project-root}/"))
	for dir := at.beside("."); found.Section == ""; dir = path.Dir(dir) { // the project may be a folder of Root
		for _, name := range []string{path.Join(dir, location, story.key+".md"), path.Join(dir, story.key+".md")} {
			if found.Section == "" && at.text(name) != "" {
				found.Section = at.text(name)
				found.Files = append(found.Files, name)
			}
		}
		if dir == "." {
			break
		}
	}

	number := strings.ReplaceAll(s.feature(story).ID, "-", ".")
	for _, name := range at.planningDocuments() {
		if !strings.Contains(strings.ToLower(name), "epic") {
			found.Files = append(found.Files, name)
			continue
		}
		if text, epic := findStory(at.text(name), number); text != "" && found.Around == "" {
			found.Section = cmp.Or(found.Section, text)
			found.Around = epic
			found.Files = append(found.Files, name)
		}
	}
	return found
}

var planningDocument = lazy.Regexp(`(?i)(^|/)(epics?[^/]*|epics/[^/]*|prd|architecture|project-context)\.md$`)

// planningDocuments names the epics, the requirements and the architecture, wherever BMAD's versions keep them.
func (at Place) planningDocuments() (names []string) {
	for _, dir := range []string{"../planning-artifacts", "../planning-artifacts/epics", "..", "../epics", "."} {
		for _, entry := range slices.Sorted(slices.Values(at.Root.Entries(at.beside(dir)))) {
			if name := path.Join(at.beside(dir), entry); planningDocument.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// findStory returns the section of a document that has the story with a number, and the text with which its epic
// begins.
func findStory(epics, number string) (story, epic string) {
	r, _ := readBoxes(epics, UnitBoxes) // what could be read is enough
	r.outline.root.walk(func(s *section) bool {
		if name, _ := readTaskName(s.title, 0); story == "" && name.word == "story" && name.id == number {
			story = epics[s.start:s.end]
			isStory := func(other *section) bool { return other.level == s.level }
			firstStory := slices.IndexFunc(s.parent.children, isStory)
			epic = epics[s.parent.start:s.parent.children[firstStory].start]
		}
		return story == ""
	})
	return story, epic
}

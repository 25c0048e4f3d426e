package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

// A taskName is a heading such as "✅ Task 3: Print the sheet", taken apart.
type taskName struct {
	word   string // before the number, in lower case; may be empty
	id     string // empty if the heading has no number
	prefix string // the word as it is written, up to the number
	title  title
	marks  []phrase // the marks of state around the title, each with the space that sets it off
	end    int      // of the title in the source, before any mark
}

// headingNumber captures, in a heading, the tildes that strike it out, the word before its number, and that number.
var headingNumber = lazy.Regexp(`^[^\pL\pN~]*(~~)?\**(?i:optional[)\]:*]* +)?` +
	`((?:[Uu]ser )?\pL+[ \x{a0}]+#?|)([A-Z]{0,8}(?:-[A-Z]{1,8})?-?\d+[A-Za-z]?(?:[.-]\d+[a-z]?)*|[A-Z])` +
	`(?:\*\*)?(?:[:.)：]|[ \x{a0}]*[—–-]|[ \x{a0}]|$)(?:\*\*)?[ \x{a0}]*`)

// unnumberedTask matches the start of a heading such as "Task: Print the sheet".
var unnumberedTask = lazy.Regexp(`^[^\pL\pN~]*(?i:task)\**:\** +`)

// readTaskName reads a heading, which is at an offset in the source. It reports whether the heading has a number.
func readTaskName(s string, at int) (name taskName, isNumbered bool) {
	s = name.title.maskBlockedNote(s, at)
	s = strings.TrimRight(s, "\x00 ")
	cutLeadingMark := func() {
		if mark := leadingMark.FindString(s); mark != "" {
			name.marks = append(name.marks, phrase{span{at, at + len(mark)}, stateOfMark(mark)})
			s, at = s[len(mark):], at+len(mark)
		}
	}
	cutLeadingMark()
	name.end = at + len(s)
	if mark, found := findTrailingMark(s); found {
		name.marks = append(name.marks, phrase{mark.shifted(at), stateOfMark(s[mark.start:])})
		name.end = at + mark.start
		s = strings.TrimRight(mask(s, mark), "\x00")
	}

	whole := s
	var struckFromStart []span
	isOptional := false
	if m := headingNumber.FindStringSubmatchIndex(s); m != nil {
		name.prefix = s[m[4]:m[5]]
		name.word = normalize(strings.TrimSuffix(name.prefix, "#"))
		name.id = s[m[6]:m[7]]
		isNumbered = name.word == "task" || strings.ContainsAny(name.id, "0123456789")
		if closing := strings.LastIndex(s, "~~"); m[2] >= 0 && closing >= m[1] {
			struckFromStart = []span{group(m, 1).shifted(at), span{closing, closing + 2}.shifted(at)}
			s = mask(s, span{closing, closing + 2})
		}
		if isNumbered {
			isOptional = strings.Contains(strings.ToLower(s[:m[4]]), "optional")
			s, at = s[m[1]:], at+m[1]
			cutLeadingMark()
		}
	}
	if !isNumbered {
		name.word, name.id = "", ""
	}
	if start := unnumberedTask.FindString(s); start != "" && !isNumbered {
		name.word = "task"
		s, at = s[len(start):], at+len(start)
	}
	blocked := name.title
	if strings.Count(s, "**") == 1 { // the bold text began before the number
		s = strings.Replace(s, "**", "\x00\x00", 1)
	}
	name.title = readTitle(s, at)
	name.title.text = cmp.Or(name.title.text, plainText(whole))
	name.title.blockedReason = blocked.blockedReason
	name.title.blockedNote = blocked.blockedNote
	name.title.skipMarks = append(name.title.skipMarks, struckFromStart...)
	if isOptional {
		name.title.priority = "optional"
	}
	return name, isNumbered
}

var (
	// taskID matches the ids that make a task of a heading, as the word "Task" does.
	taskID = lazy.Regexp(`^(T|TASK)-?\d`)
	// ticketID matches those that do so if the heading has boxes, as the words "Story" and "Iteration" do.
	ticketID = lazy.Regexp(`^(US\d|[A-Z][A-Z\d]{0,7}(-[A-Z]+)?-\d)`)
	groupID  = lazy.Regexp(`^(PHASE|STAGE|SPRINT|EPIC|WAVE|M|MS)-`)
)

func (n taskName) isTask() bool { return n.word == "task" || n.word == "" && taskID.MatchString(n.id) }

func (n taskName) isStory() bool {
	isTicket := n.word == "" && ticketID.MatchString(n.id) && !groupID.MatchString(n.id)
	return isTicket || slices.Contains([]string{"story", "iteration", "ticket"}, n.word)
}

// isNamedAsWork reports whether the heading calls itself a task or a story, and does not merely have a number.
func (n taskName) isNamedAsWork() bool { return n.isTask() || n.isStory() }

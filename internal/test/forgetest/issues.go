package forgetest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type issue struct {
	number         int
	opened         change
	title, body    string
	labels         []string
	isClosed       bool
	isConfidential bool
	changes        []change
	comments       []comment
	blockedBy      []*issue
}

type changeKind int

const (
	labelled changeKind = iota
	unlabelled
	retitled
	rewritten
	ticked // the body is rewritten, and a box in its checklist ticked
)

type change struct {
	kind  changeKind
	id    int
	by    string
	at    time.Time
	label string
}

type comment struct {
	id       int
	by, body string
	at       time.Time
	isHidden bool // an internal note on GitLab, or part of a review that is not submitted on GitHub
}

func (i *issue) url() string { return fmt.Sprint(site, "/issues/", i.number) }

func (s *Server) newChange(kind changeKind, by, label string) change {
	return change{kind: kind, id: s.newID(), by: s.known(by), at: s.tick(), label: label}
}

func (s *Server) newComment(by, body string) comment {
	return comment{id: s.newID(), by: s.known(by), body: body, at: s.tick()}
}

// ownBodies returns what the token's account has written.
func ownBodies(comments []comment) []string {
	var bodies []string
	for _, c := range comments {
		if c.by == Self {
			bodies = append(bodies, c.body)
		}
	}
	return bodies
}

// nextNumber returns the number of a new issue or request, given how many of its kind there are.
func (s *Server) nextNumber(ofItsKind int) int {
	if s.kind == GitLab {
		return ofItsKind + 1
	}
	return len(s.issues) + len(s.requests) + 1
}

func (s *Server) findIssue(number int) *issue {
	return find(s.issues, func(i *issue) bool { return i.number == number })
}

// issue returns an issue that a test names, and fails the test if there is none.
func (s *Server) issue(number int) *issue {
	found := s.findIssue(number)
	if found == nil {
		s.t.Errorf("the forge has no issue %d", number)
		return &issue{}
	}
	return found
}

// withIssue makes a handler for a path that has an issue's number.
func withIssue(handle func(*call, *issue)) func(*call) {
	return func(c *call) {
		if found := c.findIssue(c.number("n")); found != nil {
			handle(c, found)
		} else {
			c.notFound()
		}
	}
}

// isSameLabel compares names as the forge does.
func (s *Server) isSameLabel(a, b string) bool {
	return a == b || s.kind != GitLab && strings.EqualFold(a, b)
}

// hasLabels reports whether an issue has each label of a list that is parted by commas.
func (s *Server) hasLabels(i *issue, list string) bool {
	for want := range strings.SplitSeq(list, ",") {
		if want != "" && !slices.ContainsFunc(i.labels, func(l string) bool { return s.isSameLabel(l, want) }) {
			return false
		}
	}
	return true
}

// OpenIssue opens an issue and returns its number. On GitHub, issues and requests share one sequence of numbers.
func (s *Server) OpenIssue(by, title, body string) int {
	defer s.lock()()
	number, opening := s.nextNumber(len(s.issues)), s.newChange(rewritten, by, "")
	s.issues = append(s.issues, &issue{number: number, opened: opening, title: title, body: body})
	return number
}

// Label sets a label. If the issue has it, it is removed first.
func (s *Server) Label(issue int, by, label string) {
	s.Unlabel(issue, by, label)
	defer s.lock()()
	i := s.issue(issue)
	i.labels = append(i.labels, label)
	i.changes = append(i.changes, s.newChange(labelled, by, label))
}

// Unlabel removes a label, if the issue has it.
func (s *Server) Unlabel(issue int, by, label string) {
	defer s.lock()()
	i := s.issue(issue)
	if at := slices.IndexFunc(i.labels, func(l string) bool { return s.isSameLabel(l, label) }); at >= 0 {
		i.labels = slices.Delete(i.labels, at, at+1)
		i.changes = append(i.changes, s.newChange(unlabelled, by, label))
	}
}

// EditIssue changes the title and the body. Where either is "", it stays.
func (s *Server) EditIssue(issue int, by, title, body string) {
	defer s.lock()()
	i := s.issue(issue)
	if title != "" {
		i.title = title
		i.changes = append(i.changes, s.newChange(retitled, by, ""))
	}
	if body != "" {
		kind := rewritten
		if strings.Contains(i.body, "- [ ]") && strings.Count(body, "- [x]") > strings.Count(i.body, "- [x]") {
			kind = ticked
		}
		i.body = body
		i.changes = append(i.changes, s.newChange(kind, by, ""))
	}
}

// CommentOnIssue adds a comment.
func (s *Server) CommentOnIssue(issue int, by, body string) {
	defer s.lock()()
	i := s.issue(issue)
	i.comments = append(i.comments, s.newComment(by, body))
}

// CommentInternally adds a note that only members see. Only GitLab has those.
func (s *Server) CommentInternally(issue int, by, body string) {
	defer s.lock()()
	i, note := s.issue(issue), s.newComment(by, body)
	note.isHidden = true
	i.comments = append(i.comments, note)
}

// MakeConfidential lets only members see an issue. Only GitLab can do that.
func (s *Server) MakeConfidential(issue int) {
	defer s.lock()()
	s.issue(issue).isConfidential = true
}

// CloseIssue closes an issue.
func (s *Server) CloseIssue(issue int) {
	defer s.lock()()
	s.tick()
	s.issue(issue).isClosed = true
}

// BlockIssue says with the forge's own link that an issue has to wait for another.
func (s *Server) BlockIssue(issue, by int) {
	defer s.lock()()
	s.tick()
	i := s.issue(issue)
	i.blockedBy = append(i.blockedBy, s.issue(by))
}

// IssueComments returns what the token's account has posted on an issue.
func (s *Server) IssueComments(issue int) []string {
	defer s.lock()()
	return ownBodies(s.issue(issue).comments)
}

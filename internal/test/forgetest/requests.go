package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// FirstRequestURL is the address of the request with the number 1.
const FirstRequestURL = site + "/requests/1"

// A Request is a pull request or a merge request.
type Request struct {
	Number                  int
	URL                     string
	Branch, Base            string
	Title, Body             string // on GitLab, a draft's title starts with "Draft: "
	Draft, IsOpen, IsMerged bool
}

type request struct {
	Request
	by       string
	isFork   bool
	tip      string // when it was last looked at while it was open
	closed   time.Time
	threads  []*thread
	reviews  []review
	comments []comment
}

// closingWords name the issues that a merge closes.
var closingWords = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)`)

func (s *Server) findRequest(number int) *request {
	return find(s.requests, func(r *request) bool { return r.Number == number })
}

// request returns a request that a test names, and fails the test if there is none.
func (s *Server) request(number int) *request {
	found := s.findRequest(number)
	if found == nil {
		s.t.Errorf("the forge has no request %d", number)
		return &request{}
	}
	return found
}

// withRequest makes a handler for a path that has a request's number.
func withRequest(handle func(*call, *request)) func(*call) {
	return func(c *call) {
		if found := c.findRequest(c.number("n")); found != nil {
			handle(c, found)
		} else {
			c.notFound()
		}
	}
}

// tipOf returns a request's last commit, which follows its branch only while it is open.
func (s *Server) tipOf(r *request) string {
	if r.IsOpen {
		r.tip = cmp.Or(s.Tip(r.Branch), r.tip)
	}
	return r.tip
}

func (s *Server) addRequest(by string, fields Request) *request {
	fields.Number = s.nextNumber(len(s.requests))
	fields.URL = fmt.Sprint(site, "/requests/", fields.Number)
	fields.IsOpen = true
	s.tick()
	added := &request{Request: fields, by: s.known(by), tip: s.Tip(fields.Branch)}
	s.requests = append(s.requests, added)
	return added
}

// OpenRequest opens someone's request from a branch into main, and returns its number.
func (s *Server) OpenRequest(by, branch, title, body string) int {
	defer s.lock()()
	return s.addRequest(by, Request{Branch: branch, Base: "main", Title: title, Body: body}).Number
}

// Requests returns all requests, the oldest first.
func (s *Server) Requests() []Request {
	defer s.lock()()
	var all []Request
	for _, r := range s.requests {
		all = append(all, r.Request)
	}
	return all
}

// EditRequest changes a request as a person would.
func (s *Server) EditRequest(request int, edit func(*Request)) {
	defer s.lock()()
	s.tick()
	edit(&s.request(request).Request)
}

// CloseRequest closes a request without merging it.
func (s *Server) CloseRequest(request int) {
	defer s.lock()()
	s.close(s.request(request))
}

func (s *Server) close(r *request) {
	if !r.IsOpen {
		s.t.Errorf("the request %d is not open", r.Number)
	}
	s.tipOf(r)
	r.IsOpen = false
	r.closed = s.tick()
}

// Merge squashes a request onto its base, and leaves its branch. Into main, it closes the issues that its body says.
func (s *Server) Merge(request int) {
	s.t.Helper()
	defer s.lock()()
	r := s.request(request)
	s.close(r)
	s.squash(r.tip, r.Base)
	r.IsMerged = true
	for _, match := range closingWords.FindAllStringSubmatch(r.Body, -1) {
		number, _ := strconv.Atoi(match[1])
		if named := s.findIssue(number); named != nil && r.Base == "main" {
			named.isClosed = true
		}
	}
}

// listed returns the requests that a list may have, the oldest first. The last is from a fork, and copies the newest.
func (c *call) listed() []*request {
	if c.behaviour.Unlisted > 0 {
		c.behaviour.Unlisted--
		return nil
	}
	if len(c.requests) == 0 {
		return nil
	}
	fork := *c.requests[len(c.requests)-1]
	fork.Number, fork.by, fork.isFork = 9999, Stranger, true
	return append(slices.Clone(c.requests), &fork)
}

// open opens a request for the token, and answers with its JSON. On a duplicate it only returns true.
func (c *call) open(fields Request, toJSON func(*request) string) (isDuplicate bool) {
	switch {
	case c.behaviour.ReadOnly:
		c.forbid()
	case fields.Branch == fields.Base:
		c.refuse(http.StatusUnprocessableEntity, "Validation Failed")
	case slices.ContainsFunc(c.requests, func(r *request) bool {
		return r.IsOpen && r.Branch == fields.Branch && r.Base == fields.Base
	}):
		return true
	case c.accepts(fields):
		c.change("open request", func() { c.answer(http.StatusCreated, toJSON(c.addRequest(Self, fields))) })
	}
	return false
}

// edit changes a request for the token, and answers with its JSON.
func (c *call) edit(r *request, fields Request, toJSON func(*request) string) {
	if c.accepts(fields) {
		c.change("edit request", func() {
			c.tick()
			r.Base, r.Title, r.Body, r.Draft = fields.Base, fields.Title, fields.Body, fields.Draft
			c.ok(toJSON(r))
		})
	}
}

// accepts reports whether a request may have these fields. If not, it has failed the test.
func (c *call) accepts(fields Request) bool {
	if fields.Title == "" || c.Tip(fields.Branch) == "" || c.Tip(fields.Base) == "" {
		c.unexpected("a request without a title or its branches")
		return false
	}
	return c.acceptsText(fields.Body)
}

// field returns a member of the call's body, or else the value that stays.
func (c *call) field(name, stays string) string {
	if member := c.body.Get(name); member.Exists() {
		return member.Str
	}
	return stays
}

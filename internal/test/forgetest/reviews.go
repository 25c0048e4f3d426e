package forgetest

import "fmt"

type thread struct {
	id         string
	path       string
	line       int
	isResolved bool
	comments   []comment
}

// A Verdict is the state of a review on GitHub.
type Verdict string

// The verdicts of a review.
const (
	Approved         Verdict = "APPROVED"
	ChangesRequested Verdict = "CHANGES_REQUESTED"
	Commented        Verdict = "COMMENTED"
	dismissed        Verdict = "DISMISSED"
)

type review struct {
	comment
	verdict Verdict
}

func (s *Server) findThread(id string) *thread {
	for _, r := range s.requests {
		if found := r.findThread(id); found != nil {
			return found
		}
	}
	return nil
}

func (r *request) findThread(id string) *thread {
	return find(r.threads, func(t *thread) bool { return t.id == id })
}

// thread returns a thread that a test names, and fails the test if there is none.
func (s *Server) thread(id string) *thread {
	found := s.findThread(id)
	if found == nil {
		s.t.Errorf("the forge has no thread %q", id)
		return &thread{}
	}
	return found
}

// Review starts a thread on a line of a file, and returns the id that the API gives it.
func (s *Server) Review(request int, by, path string, line int, body string) string {
	defer s.lock()()
	r, first := s.request(request), s.newComment(by, body)
	started := &thread{id: fmt.Sprint("thread", first.id), path: path, line: line, comments: []comment{first}}
	r.threads = append(r.threads, started)
	return started.id
}

// ReplyInThread adds a comment to a thread.
func (s *Server) ReplyInThread(thread, by, body string) {
	defer s.lock()()
	t := s.thread(thread)
	t.comments = append(t.comments, s.newComment(by, body))
}

// HideLast makes a thread's last comment one that the token sees and the public does not: an internal note on GitLab,
// and on GitHub part of a review that is not submitted yet.
func (s *Server) HideLast(thread string) {
	defer s.lock()()
	comments := s.thread(thread).comments
	comments[len(comments)-1].isHidden = true
}

// Resolve marks a thread as resolved.
func (s *Server) Resolve(thread string) {
	defer s.lock()()
	s.tick()
	s.thread(thread).isResolved = true
}

// Replies returns what the token's account has posted in a thread.
func (s *Server) Replies(thread string) []string {
	defer s.lock()()
	return ownBodies(s.thread(thread).comments)
}

// CommentOnRequest adds a comment that is in no thread.
func (s *Server) CommentOnRequest(request int, by, body string) {
	defer s.lock()()
	r := s.request(request)
	r.comments = append(r.comments, s.newComment(by, body))
}

// RequestComments returns what the token's account has posted on a request, outside its threads.
func (s *Server) RequestComments(request int) []string {
	defer s.lock()()
	return ownBodies(s.request(request).comments)
}

// SubmitReview adds a review of the whole request. Only GitHub has those.
func (s *Server) SubmitReview(request int, by string, verdict Verdict, body string) {
	defer s.lock()()
	r := s.request(request)
	r.reviews = append(r.reviews, review{comment: s.newComment(by, body), verdict: verdict})
}

// DismissReview dismisses a request's last review.
func (s *Server) DismissReview(request int) {
	defer s.lock()()
	s.tick()
	reviews := s.request(request).reviews
	reviews[len(reviews)-1].verdict = dismissed
}

package forgetest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// pageSize is the most that a page has, whatever a call asks for.
const pageSize = 2

// A route is a call that the forge knows.
type route struct {
	pattern string
	needs   string // the permission, if it is one that Deny can take
	takes   string // the names of the parameters in its query and its body, parted by spaces
	handle  func(*call)
}

// A call is a request that is being answered. The server's lock is held.
type call struct {
	*Server
	w    http.ResponseWriter
	r    *http.Request
	body gjson.Result
}

func (s *Server) dispatch(to route, w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	c := &call{Server: s, w: w, r: r, body: gjson.ParseBytes(data)}
	var names []string
	for name := range r.URL.Query() {
		names = append(names, name)
	}
	for name := range c.body.Map() {
		names = append(names, name)
	}
	for _, name := range names {
		if !slices.Contains(strings.Fields(to.takes), name) {
			c.unexpected("the parameter " + name)
			return
		}
	}
	if c.may(to.needs) {
		to.handle(c)
	}
}

// may reports whether the token has a permission. If not, it has refused the call.
func (c *call) may(permission string) bool {
	if !slices.Contains(c.denied, permission) {
		return true
	}
	c.forbid()
	return false
}

func (c *call) forbid() {
	if c.kind == GitLab {
		c.refuse(http.StatusForbidden, "403 Forbidden")
	} else {
		c.refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
}

func (c *call) refuse(status int, message string) {
	c.answer(status, `{"message": `+quote(message)+`}`)
}

func (c *call) notFound() { c.refuse(http.StatusNotFound, "Not Found") }

func (c *call) unexpected(what string) {
	c.t.Errorf("the forge did not expect %s in %s %s", what, c.r.Method, c.r.URL)
	c.refuse(http.StatusBadRequest, "unexpected")
}

func (c *call) answer(status int, body string) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	fmt.Fprint(c.w, body)
}

func (c *call) ok(body string) { c.answer(http.StatusOK, body) }

func (c *call) query(name string) string { return c.r.URL.Query().Get(name) }

// number returns a part of the path as a number, or 0.
func (c *call) number(name string) int {
	n, _ := strconv.Atoi(c.r.PathValue(name))
	return n
}

// page returns the part of a list that the call asks for, and says in the header whether there is more.
func (c *call) page(items []string) string {
	n, _ := strconv.Atoi(c.query("page"))
	if c.query("after") != "" {
		n, _ = strconv.Atoi(strings.TrimPrefix(c.query("after"), "cursor"))
	}
	n = max(n, 1)
	start := min((n-1)*pageSize, len(items))
	end := min(start+pageSize, len(items))
	switch {
	case end == len(items):
	case c.kind == GitLab:
		c.w.Header().Set("X-Next-Page", strconv.Itoa(n+1))
	default:
		query := c.r.URL.Query()
		if strings.HasSuffix(c.r.URL.Path, "/issues") { // GitHub pages this list by a cursor
			query.Set("after", fmt.Sprint("cursor", n+1))
		} else {
			query.Set("page", strconv.Itoa(n+1))
		}
		c.w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.r.Host, c.r.URL.Path, query.Encode()))
	}
	return array(items[start:end])
}

// sorted takes a list with the oldest first, and turns it round unless a parameter is "asc".
func (c *call) sorted(items []string, parameter string) []string {
	if c.query(parameter) != "asc" {
		slices.Reverse(items)
	}
	return items
}

// change makes a change between the two calls of OnWrite's hook.
func (c *call) change(what string, apply func()) {
	c.tell(what, false)
	apply()
	c.tell(what, true)
}

func (c *call) tell(what string, done bool) {
	hook := c.onWrite
	if hook == nil {
		return
	}
	c.mu.Unlock()
	defer c.mu.Lock()
	if !hook(what, done) {
		panic(http.ErrAbortHandler)
	}
}

// acceptsText reports whether a comment or a description may be posted. If not, it has failed the test.
func (c *call) acceptsText(text string) bool {
	switch {
	case c.kind == GitLab && strings.Contains("\n"+strings.ReplaceAll(text, "\r", ""), "\n/"):
		c.unexpected("a quick action in " + quote(text))
	case c.kind != GitLab && len([]rune(text)) > 65536:
		c.unexpected("a text that is too long")
	default:
		return true
	}
	return false
}

// post adds the call's body to a list of comments as the token's, and answers with the new comment's id.
func (c *call) post(what string, to *[]comment) {
	body := c.body.Get("body").Str
	if strings.TrimSpace(body) == "" {
		c.unexpected("an empty comment")
	} else if c.acceptsText(body) {
		c.change(what, func() {
			posted := c.newComment(Self, body)
			*to = append(*to, posted)
			c.answer(http.StatusCreated, fmt.Sprintf(`{"id": %d}`, posted.id))
		})
	}
}

func quote(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func array(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// timestamp returns a time as JSON, and null for the zero value.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return "null"
	}
	return quote(t.Format(time.RFC3339))
}

// each returns the JSON of each item.
func each[T any](items []T, toJSON func(T) string) []string {
	var all []string
	for _, item := range items {
		all = append(all, toJSON(item))
	}
	return all
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

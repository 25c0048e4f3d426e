package forgetest

import (
	"fmt"
	"net/http"
	"slices"
)

// The accounts that a Server knows.
const (
	Maintainer = "mona"  // may write
	Stranger   = "sam"   // has no role
	Triager    = "tracy" // may label, but not write
	Self       = "robot" // the token's own

	Owner    = "olga"     // may do anything
	Blocked  = "bert"     // has had write access
	App      = "linter"   // a program that the owner has installed, and that may not write
	Ghost    = "ghost"    // has been deleted
	Namesake = "namesake" // a stranger, who on GitHub has the name of the token's app
)

// accounts gives each account its id, which is its place in the list.
var accounts = []string{"", Maintainer, Stranger, Triager, Self, Owner, Blocked, App, Ghost, Namesake}

// known returns an account, and fails the test if there is none of that name.
func (s *Server) known(account string) string {
	if slices.Index(accounts, account) < 1 {
		s.t.Errorf("the forge has no account %q", account)
	}
	return account
}

// gitHubLogin returns an account's name as GraphQL gives it, and its type.
func (s *Server) gitHubLogin(account string) (login, kind string) {
	switch {
	case account == App, account == Self && !s.behaviour.PersonalToken:
		return account, "Bot"
	case account == Namesake && !s.behaviour.PersonalToken:
		return Self, "User"
	default:
		return account, "User"
	}
}

// restLogin returns an account's name as GitHub's REST API gives it.
func (s *Server) restLogin(account string) string {
	login, kind := s.gitHubLogin(account)
	if kind == "Bot" {
		return login + "[bot]"
	}
	return login
}

func (s *Server) gitHubUser(account string) string {
	_, kind := s.gitHubLogin(account)
	id := slices.Index(accounts, account)
	return fmt.Sprintf(`{"id": %d, "login": %q, "type": %q}`, id, s.restLogin(account), kind)
}

func (s *Server) gitHubActor(account string) string {
	if account == Ghost {
		return "null"
	}
	login, kind := s.gitHubLogin(account)
	return fmt.Sprintf(`{"__typename": %q, "login": %q}`, kind, login)
}

func (c *call) getGitHubUser() {
	if c.behaviour.PersonalToken {
		c.ok(c.gitHubUser(Self))
	} else {
		c.forbid()
	}
}

func (c *call) getPermission() {
	const level = `{"permission": %q, "role_name": %q}`
	switch c.r.PathValue("login") {
	case Owner:
		c.ok(fmt.Sprintf(level, "admin", "admin"))
	case Maintainer:
		c.ok(fmt.Sprintf(level, "write", "maintain"))
	case Triager:
		c.ok(fmt.Sprintf(level, "read", "triage"))
	case Stranger, c.restLogin(Namesake):
		c.ok(fmt.Sprintf(level, "read", "read")) // as everyone may in a public repository
	case Self:
		c.ok(fmt.Sprintf(level, "write", "write"))
	default:
		c.notFound()
	}
}

func gitLabUser(account string) string {
	id := slices.Index(accounts, account)
	if account == App {
		account = "project_1_bot_" + account
	}
	return fmt.Sprintf(`{"id": %d, "username": %q}`, id, account)
}

func (c *call) getMember() {
	levels := map[string]int{Owner: 50, Maintainer: 40, Blocked: 40, Self: 30, Triager: 20, App: 20}
	account := accounts[c.number("user")%len(accounts)]
	if levels[account] == 0 {
		c.refuse(http.StatusNotFound, "404 Not found")
		return
	}
	state := "active"
	if account == Blocked {
		state = "blocked"
	}
	c.ok(fmt.Sprintf(`{"access_level": %d, "state": %q}`, levels[account], state))
}

package forge

import (
	"context"
	"net/http"
	"strings"
)

// variables are all that the queries take. Each query gets only those that it declares.
type variables struct {
	Owner  string `json:"owner,omitempty"`
	Repo   string `json:"repo,omitempty"`
	Number int    `json:"number,omitempty"`
	ID     string `json:"id,omitempty"`
	After  string `json:"after,omitempty"`
}

type graphQLRequest struct {
	Query     string    `json:"query"`
	Variables variables `json:"variables"`
}

// A graphQLError comes in an answer whose status is 200.
type graphQLError struct{ Type, Message string }

// status returns the status with which the REST API would have refused.
func (e graphQLError) status() int {
	switch e.Type {
	case "RATE_LIMITED", "RATE_LIMIT":
		return http.StatusTooManyRequests
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return http.StatusForbidden
	case "NOT_FOUND":
		return http.StatusNotFound
	case "UNPROCESSABLE":
		return http.StatusUnprocessableEntity
	default:
		return http.StatusBadGateway
	}
}

// A connection is one page of a list.
type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// An actor is an account. It is the zero value for one that has been deleted.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

// account names an app as the REST API does. Without the suffix, a person could have the same name.
func (a actor) account() account {
	if a.Type == "Bot" {
		return account{name: strings.TrimSuffix(a.Login, "[bot]") + "[bot]", isBot: true}
	}
	return account{name: a.Login}
}

// graphQL sends a query within the rate limits, and returns its data. An answer with only a part of them is an error.
func graphQL[D any](ctx context.Context, g *gitHub, needs permission, query string, v variables) (data D, err error) {
	address := strings.TrimSuffix(g.api, "/v3") + "/graphql"
	err = g.limiter.send(ctx, func() (http.Header, error) {
		req, err := g.client.NewRequest(ctx, http.MethodPost, address, graphQLRequest{Query: query, Variables: v})
		if err != nil {
			return nil, err
		}
		var answer struct {
			Data   D
			Errors []graphQLError
		}
		response, err := g.client.Do(req, &answer)
		if len(answer.Errors) > 0 {
			return headerOf(response), g.refusal(answer.Errors[0].status(), answer.Errors[0].Message, needs)
		}
		data = answer.Data
		return headerOf(response), g.explain(err, needs)
	})
	return data, err
}

// graphQLPages reads a list from v.After to its end. The query takes $after, and list finds the page in its data.
func graphQLPages[D, T any](
	ctx context.Context, g *gitHub, needs permission, query string, v variables, list func(D) connection[T],
) ([]T, error) {
	return allPages(func() ([]T, bool, error) {
		data, err := graphQL[D](ctx, g, needs, query, v)
		page := list(data)
		v.After = page.PageInfo.EndCursor
		return page.Nodes, page.PageInfo.HasNextPage, err
	})
}

package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// each calls scan for every row.
func (l *Ledger) each(scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := l.db.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// queryAll returns a value for each row, which scan fills in.
func queryAll[T any](l *Ledger, scan func(*sql.Rows, *T) error, query string, args ...any) (all []T, err error) {
	collect := func(rows *sql.Rows) error {
		var value T
		err := scan(rows, &value)
		all = append(all, value)
		return err
	}
	err = l.each(collect, query, args...)
	return all, err
}

// queryOne returns the value of a query with one row and one column.
func queryOne[T any](l *Ledger, query string, args ...any) (value T, err error) {
	err = l.db.QueryRowContext(context.Background(), query, args...).Scan(&value)
	return value, err
}

// texts returns the values of a query with one column of text.
func (l *Ledger) texts(query string, args ...any) ([]string, error) {
	scan := func(rows *sql.Rows, text *string) error { return rows.Scan(text) }
	return queryAll(l, scan, query, args...)
}

// exec runs a statement whose effect survives a crash of the process, but perhaps not a power cut.
func (l *Ledger) exec(statement string, args ...any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.db.ExecContext(context.Background(), statement, args...)
	return err
}

// execSynced runs a statement whose effect also survives a power cut, as does everything written before it.
func (l *Ledger) execSynced(statement string, args ...any) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx := context.Background()
	_, err := l.db.ExecContext(ctx, "PRAGMA synchronous = full")
	if err == nil {
		_, err = l.db.ExecContext(ctx, statement, args...)
	}
	_, resetErr := l.db.ExecContext(ctx, "PRAGMA synchronous = normal")
	if err = errors.Join(err, resetErr); err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	return nil
}

package mounts

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// WithUser returns an /etc/passwd in which a uid has a name, and Home for its home.
func WithUser(passwd string, uid, gid int) string {
	const uidField, homeField = 2, 5
	lines := strings.Split(strings.TrimSuffix(passwd, "\n"), "\n")
	for i, line := range lines {
		if fields := strings.Split(line, ":"); len(fields) > homeField && fields[uidField] == strconv.Itoa(uid) {
			fields[homeField] = link.Home
			lines[i] = strings.Join(fields, ":")
			return strings.Join(lines, "\n") + "\n"
		}
	}
	return strings.Join(append(lines, fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh", link.UserName, uid, gid, link.Home)), "\n") + "\n"
}

// WithGroup returns an /etc/group in which a gid has a name.
func WithGroup(groups string, gid int) string {
	if strings.Contains(groups, fmt.Sprintf(":%d:", gid)) {
		return groups
	}
	return fmt.Sprintf("%s\n%s:x:%d:\n", strings.TrimSuffix(groups, "\n"), link.UserName, gid)
}

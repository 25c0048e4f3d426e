package mounts

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// WithUser returns passwd, the content of /etc/passwd, changed so that uid has a name and the box's home folder.
func WithUser(passwd string, uid, gid int) string {
	const uidField, homeField = 2, 5
	lines := strings.Split(strings.TrimSuffix(passwd, "\n"), "\n")
	for i, line := range lines {
		fields := strings.Split(line, ":")
		if len(fields) > homeField && fields[uidField] == strconv.Itoa(uid) {
			fields[homeField] = link.Home
			lines[i] = strings.Join(fields, ":")
			return strings.Join(lines, "\n") + "\n"
		}
	}
	entry := fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh", link.UserName, uid, gid, link.Home)
	return strings.Join(append(lines, entry), "\n") + "\n"
}

// WithGroup returns groups, the content of /etc/group, changed so that gid has a name.
func WithGroup(groups string, gid int) string {
	if strings.Contains(groups, fmt.Sprintf(":%d:", gid)) {
		return groups
	}
	return fmt.Sprintf("%s\n%s:x:%d:\n", strings.TrimSuffix(groups, "\n"), link.UserName, gid)
}

package kerberos

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// NameRules turn a principal into a user's name, as hadoop.security.auth_to_local does. The first rule that fits wins.
//
// DEFAULT fits any principal of the default realm, and gives its first part. The other form is
//
//	RULE:[2:$1@$0](etl@.*\.COM)s/@.*//L
//
// That fits a principal of two parts, such as etl/gateway@EXAMPLE.COM, and spells it as the brackets say, where $0 is
// the realm: etl@EXAMPLE.COM. If all of that matches the pattern in parentheses, the substitution gives etl,
// and L puts the result in lower case. All after the brackets is optional.
type NameRules []nameRule

type nameRule struct {
	isDefault   bool
	parts       int
	format      string
	filter      *regexp.Regexp
	from        *regexp.Regexp
	to          string
	everywhere  bool
	toLowerCase bool
}

// ParseNameRules reads rules that white space separates. No rules at all mean DEFAULT.
func ParseNameRules(text string) (rules NameRules, _ error) {
	syntax := regexp.MustCompile(`^(?:DEFAULT|RULE:\[(\d+):([^\]]*)](?:\(([^)]*)\))?(s/([^/]*)/([^/]*)/(g)?)?)/?(L)?\s*`)
	for text = cmp.Or(strings.TrimSpace(text), "DEFAULT"); text != ""; {
		match := syntax.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("this is no rule: %s", strings.Fields(text)[0])
		}
		text = text[len(match[0]):]
		parts, format, filter, substitution, from, to, everywhere, lower := match[1], match[2], match[3], match[4], match[5], match[6], match[7], match[8]
		rule := nameRule{isDefault: parts == "", format: format, everywhere: everywhere != "", toLowerCase: lower != ""}
		rule.parts, _ = strconv.Atoi(parts)
		rule.to = regexp.MustCompile(`\$(\d)`).ReplaceAllString(to, "$${$1}") // In Java, $1x is group 1 and an x.
		var err error
		if rule.filter, err = regexp.Compile("^(?:" + cmp.Or(filter, ".*") + ")$"); err == nil && substitution != "" {
			rule.from, err = regexp.Compile(from)
		}
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// UserName returns the name for a principal. Where no rule gives a plain name it returns the principal's first part:
// the servers have rules of their own, and the last word.
func (rules NameRules) UserName(principal, defaultRealm string) string {
	name, realm, hasRealm := strings.Cut(principal, "@")
	parts := strings.Split(name, "/")
	for _, rule := range rules {
		user := rule.apply(parts, realm, defaultRealm)
		if rule.toLowerCase {
			user = strings.ToLower(user)
		}
		if hasRealm && user != "" && !strings.ContainsAny(user, "/@") {
			return user
		}
	}
	return parts[0]
}

// apply returns "" if the rule does not fit.
func (r nameRule) apply(parts []string, realm, defaultRealm string) string {
	if r.isDefault && realm == defaultRealm {
		return parts[0]
	}
	if r.isDefault || len(parts) != r.parts {
		return ""
	}
	pairs := []string{"$0", realm}
	for i, part := range parts {
		pairs = append(pairs, "$"+strconv.Itoa(i+1), part)
	}
	name := strings.NewReplacer(pairs...).Replace(r.format)
	switch {
	case !r.filter.MatchString(name):
		return ""
	case r.from == nil:
		return name
	case r.everywhere:
		return r.from.ReplaceAllString(name, r.to)
	}
	if at := r.from.FindStringSubmatchIndex(name); at != nil {
		return name[:at[0]] + string(r.from.ExpandString(nil, r.to, name, at)) + name[at[1]:]
	}
	return name
}

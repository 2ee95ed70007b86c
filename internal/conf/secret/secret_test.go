package secret

import (
	"strings"
	"testing"
)

func TestIsName(t *testing.T) {
	for name := range strings.FieldsSeq(`fs.s3a.secret.key fs.s3a.access.key fs.s3a.bucket.b.session.token fs.s3n.awsSecretAccessKey
		fs.azure.account.key.x ssl.keystore.pass db.Password MYSQL_PWD GITHUB_TOKEN my.api-key fs.s3a.encryption.key authToken`) {
		if !IsName(name) {
			t.Errorf("%s is not taken for a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`stream.num.map.output.key.fields mapreduce.job.output.key.class join.key token.pattern
		fs.s3a.aws.credentials.provider hadoop.security.authentication pass PWD ...`) {
		if IsName(name) {
			t.Errorf("%s is taken for a secret", name)
		}
	}
}

func TestRedactMasksTheLongestMatch(t *testing.T) {
	var v Values
	for _, value := range []string{"abcdef", "true", "abcdefgh", InURL("db://ann:p@ss:word@host/a@b"), InURL("hdfs://host:800000/a@b")} {
		v.Add(value)
	}
	if got, want := v.Redact("abcdefgh abcdef true p@ss:word 800000"), "<redacted> <redacted> true <redacted> 800000"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

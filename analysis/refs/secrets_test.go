package refs

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestSecretsAreFoundThroughVariables(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	key := fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64())
	for code, want := range map[string]bool{
		`requests.get(f"https://h/x?api_key={k}")`:         true,
		`requests.get("https://h/x?api_key={}".format(k))`: true,
		`spark.read.jdbc("jdbc:x://h;password=" + k, "t")`: true,
		`spark.conf.set("fs.s3a.secret.key", k)`:           true,
		`requests.get("https://ann:{}@h/x".format(k))`:     true,
		`create_engine("mysql://ann:%s@h/db" % k)`:         true,
		`create_engine(f"postgresql://ann:{k}@{host}/db")`: true,
		`spark.read.jdbc("jdbc:x://ann:" + k + "@h", "t")`: true,
		`requests.get(base + "?api_key=" + k)`:             true,
		`requests.get(f"{base}?token={k}")`:                true,
		`pyodbc.connect(f"DSN=x;UID=ann;PWD={k}")`:         true,
		`get(u, headers={"Authorization": f"Bearer {k}"})`: true,
		`spark.read.option("password", k).load()`:          true,
		`connect(host, password=k)`:                        true,
		`properties = {"password": k}`:                     true,
		`dbutils.secrets.get(scope="s", key=k)`:            false,
		`connect(host, user=k)`:                            false,
		`requests.get(f"https://h/x?commit={k}")`:          false,
		`requests.get(f"https://h/x?api_key={k}{other}")`:  false,
	} {
		s, got := parseTestScript("k = '"+key+"'\n"+code), false
		s.OnSecret = func(_ int, _, value string) { got = got || value == key }
		s.ResolveReferences()
		if got != want {
			t.Errorf("OnSecret called with the key for code %q = %v, expected %v", code, got, want)
		}
	}
}

func TestURLEscapedSecretIsReportedAsWritten(t *testing.T) {
	password := fmt.Sprintf("Q%x@#z", rand.New(rand.NewPCG(3, 4)).Uint32())
	for _, code := range []string{
		`create_engine(f"mysql://ann:{quote_plus(p)}@h/db")`,
		`create_engine("mysql://ann:%s@h/db" % urllib.parse.quote(p))`,
		"q = quote_plus(p)\nurl = 'mysql://ann:' + q + '@h/db'",
	} {
		s, got := parseTestScript("p = '"+password+"'\n"+code), ""
		s.OnSecret = func(_ int, _, value string) { got = value }
		s.ResolveReferences()
		if got != password {
			t.Errorf("OnSecret value for code %q = %q, expected %q", code, got, password)
		}
	}
}

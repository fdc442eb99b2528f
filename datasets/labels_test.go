package datasets_test

import (
	"path/filepath"
	"testing"

	"cfrlab/datasets"
	"cfrlab/internal/testkit"
)

func TestOnlyLoadLabelsTakesATableAlone(t *testing.T) {
	path := testkit.File(t, "metadata.csv", "age,pose\n30,left\n40,up\n50,right\n")
	for _, name := range []string{path, filepath.Dir(path)} {
		set := testkit.Must(datasets.LoadLabels(t.Context(), name, datasets.Options{}))
		if info := set.Info(); set.Len() != 3 || !info.NoImages || !info.Variables[1].IsCategory() {
			t.Errorf("%s gives %d rows of %+v", name, set.Len(), info)
		}
		_, err := datasets.Load(t.Context(), name, datasets.Options{})
		testkit.Fails(t, err, "only graph test and ers --weights fitted take a table with no images")
	}
}

from panelscale.store.cases.table import read_case_table


def test_columns_that_identify_patients_are_left_out(tmp_path):
    private = ["Patient name", "PatientID", "MRN", "CPR-nr.", "date_of_birth", "Accession number"]
    kept = ["age", "Patient score", "hospital"]
    table = tmp_path / "cases.csv"
    table.write_text(f"file,{','.join(private + kept)}\na.dcm,{','.join('123456789')}\n")
    (row,), (note, _) = read_case_table(table, "file")
    assert list(row.details) == [*kept, "patient"]
    assert len(row.details["patient"]) == len("patient-0123456789")
    assert "Patient name, MRN" in note

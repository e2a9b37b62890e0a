"""Public data sets, untouched, with the target alone."""

import json

import featroles


def kinds(result):
    return {finding.kind for finding in result.findings}


def test_the_published_exercise(shared_data):
    result = featroles.analyse(shared_data / "bonus4" / "bonus4.Rdata", "Y")
    assert (result.strong, result.weak) == (["X1", "X7", "X50"], ["X8", "X9"])
    assert len(result.undecided) <= 2


def test_madelon(shared_data):
    truth = json.loads((shared_data / "madelon" / "relevant.json").read_text())
    relevant = {f"X{j + 1}" for j in truth}
    result = featroles.analyse(shared_data / "madelon" / "madelon.mat", "Y", causal=False)
    found = {*result.strong, *result.weak}
    assert found >= relevant
    assert len(found - relevant) <= 1


def test_titanic(shared_data):
    result = featroles.analyse(shared_data / "titanic" / "train.csv", "Survived")
    assert {"PassengerId", "Name"} <= set(result.excluded)
    assert {"Sex", "Pclass", "Age"} <= set(result.strong)
    assert not kinds(result) & {"grouped-rows", "ordered-rows"}


def test_ames(shared_data):
    result = featroles.analyse(shared_data / "ames" / "train.csv", "SalePrice")
    assert result.excluded == ["Id"]
    assert {"OverallQual", "GrLivArea", "Neighborhood"} <= set(result.blanket)


def test_bank_marketing(shared_data):
    result = featroles.analyse(shared_data / "bank_marketing" / "bank.csv", "y")
    assert {"duration", "poutcome", "month"} <= set(result.blanket)
    assert not kinds(result) & {"grouped-rows", "ordered-rows"}


def test_telco(shared_data):
    path = shared_data / "telco_churn" / "Telco_customer_churn.xlsx"
    result = featroles.analyse(path, "Churn Value")
    assert {"CustomerID", "Country", "Churn Label", "Churn Reason"} <= set(result.excluded)
    assert {"Contract", "Tenure Months"} <= set(result.blanket)
    assert "ordered-rows" not in kinds(result)


def test_beijing(shared_data):
    result = featroles.analyse(shared_data / "beijing_pm25" / "pollution.csv", "pm2.5")
    assert "ordered-rows" in kinds(result)
    assert result.excluded == ["No"]
    assert {"DEWP", "Iws"} <= set(result.strong)

from sklearn.utils.estimator_checks import parametrize_with_checks

from featroles import BLogReg, LOORidge, LOORidgeClassifier


@parametrize_with_checks([LOORidge(), LOORidgeClassifier(), BLogReg()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)

from sklearn.utils.estimator_checks import parametrize_with_checks

from featroles import (
    BLogReg,
    LOOKernelRidge,
    LOOKernelRidgeClassifier,
    LOORidge,
    LOORidgeClassifier,
    SpatialDenoiser,
)


@parametrize_with_checks(
    [
        LOORidge(),
        LOORidgeClassifier(),
        BLogReg(),
        LOOKernelRidge(),
        LOOKernelRidge("rbf", rank=30),
        LOOKernelRidgeClassifier(),
        SpatialDenoiser(),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)

# Usage: FOLDER ROWS COLUMNS TRAINING_ROWS. The folder holds X.bin and y.bin (doubles, by column).
# Prints the CPU seconds of cv.glmnet on the leading rows, the number of columns that it keeps, and
# its log-odds for the remaining rows.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
train <- seq_len(as.integer(arguments[4]))
X <- matrix(readBin(file.path(arguments[1], "X.bin"), "double", n * p), n, p)
y <- readBin(file.path(arguments[1], "y.bin"), "double", n)
set.seed(0)
seconds <- sum(system.time(fit <- cv.glmnet(X[train, ], y[train], family = "binomial"))[1:2])
cat(seconds, sum(coef(fit, s = "lambda.min")[-1] != 0), predict(fit, X[-train, ], s = "lambda.min"))

# R's side of peers.py: Rscript peers.R WORK COHORT prints the CPU seconds and an answer to compare.
arguments <- commandArgs(TRUE)
work <- arguments[1]
packages <- list(
  validation = c("rms", "riskRegression"), process = c("rms", "riskRegression"), bootstrap = "pROC",
  optimism = "rms", imputation = "mice", survival = c("survival", "riskRegression", "prodlim")
)
for (name in packages[[work]]) suppressMessages(library(name, character.only = TRUE))
data.table::setDTthreads(1)
d <- as.data.frame(data.table::fread(arguments[2]))
predictors <- paste0("x", 1:10)
set.seed(1)

validation <- function(risk = d$risk) {
  val.prob(risk, d$y, pl = FALSE)
  Score(list(risk), y ~ 1, data = d["y"], summary = "ipa")$AUC$score$AUC
}
works <- list(
  validation = validation,
  process = function() validation(plogis(-2.2 + drop(as.matrix(d[predictors]) %*% rep(c(0.45, -0.3), 5)))),
  bootstrap = function() {
    curve <- roc(d$y, d$risk, direction = "<", quiet = TRUE)
    ci.auc(curve, method = "bootstrap", boot.n = 1000, progress = "none")[1]
  },
  optimism = function() {
    fit <- lrm(reformulate(predictors, "y"), d, x = TRUE, y = TRUE)
    validate(fit, B = 200)["Dxy", "index.corrected"] / 2 + 0.5
  },
  imputation = function() {
    columns <- d[c(paste0("gappy", 1:3), predictors[-(1:3)], "y")]
    mean(complete(mice(columns, m = 10, maxit = 5, method = "pmm", printFlag = FALSE), "long")$gappy1)
  },
  survival = function() {
    Score(list(d$risk), Hist(years, status) ~ 1, data = d[c("years", "status")], times = 5, null.model = FALSE)
    cut <- Surv(pmin(d$years, 5), d$status * (d$years <= 5))
    concordance(cut ~ d$risk, reverse = TRUE, timewt = "n/G2")
    concordance(cut ~ d$risk, reverse = TRUE)$concordance
  }
)

repeats <- if (work == "process") 1 else if (nrow(d) < 1e4) 15 else 3
spent <- replicate(repeats, sum(system.time(answer <<- works[[work]]())[1:2]))
cat(median(spent), format(answer, digits = 15), "\n")

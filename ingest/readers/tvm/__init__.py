"""TVM's tuning records: AutoTVM, auto_scheduler (Ansor) and MetaSchedule. None of them needs TVM."""

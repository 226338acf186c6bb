"""Who is who: the gallery, enrolment and open-set decisions."""

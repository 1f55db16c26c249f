; A van carries parcels along roads. Driving costs the distance, and handling a parcel costs 1.
(define (domain delivery)
  (:requirements :strips :typing :action-costs)
  (:types van parcel - thing place)
  (:predicates (at ?thing - thing ?place - place) (in ?parcel - parcel ?van - van) (road ?a ?b - place))
  (:functions (distance ?a ?b - place) (total-cost))

  (:action drive
    :parameters (?van - van ?from ?to - place)
    :precondition (and (at ?van ?from) (road ?from ?to))
    :effect (and (not (at ?van ?from)) (at ?van ?to)
                 (increase (total-cost) (distance ?from ?to))))

  (:action load
    :parameters (?parcel - parcel ?van - van ?place - place)
    :precondition (and (at ?van ?place) (at ?parcel ?place))
    :effect (and (not (at ?parcel ?place)) (in ?parcel ?van) (increase (total-cost) 1)))

  (:action unload
    :parameters (?parcel - parcel ?van - van ?place - place)
    :precondition (and (at ?van ?place) (in ?parcel ?van))
    :effect (and (not (in ?parcel ?van)) (at ?parcel ?place) (increase (total-cost) 1))))
